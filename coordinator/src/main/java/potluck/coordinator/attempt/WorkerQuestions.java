package potluck.coordinator.attempt;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import potluck.core.ranks.RankState;
import potluck.mesh.network.PeerStream;
import potluck.node.process.NodeStep;
import potluck.platform.time.Futures;
import potluck.protocol.job.JobProtocol;

/** The looks, visits and ranks that one worker has been asked for, and has not answered. */
final class WorkerQuestions {
    private static final Duration VISIT_TIMEOUT = Duration.ofSeconds(10);

    private static final Duration RANK_TIMEOUT = Duration.ofSeconds(2);

    private record Look(int mostRanks, List<RankState> ranks, CompletableFuture<List<RankState>> answer) {}

    private record Visit(int step, CompletableFuture<PeerStream> stream, CompletableFuture<Boolean> over) {}

    private final Consumer<JobProtocol.ToWorker> worker;
    private final AtomicLong count = new AtomicLong();
    private final Map<Long, Look> looks = new ConcurrentHashMap<>();
    private final Map<Long, CompletableFuture<Integer>> ranks = new ConcurrentHashMap<>();
    private final Queue<Visit> visits = new ConcurrentLinkedQueue<>();

    WorkerQuestions(Consumer<JobProtocol.ToWorker> worker) {
        this.worker = worker;
    }

    /** The caller must complete the result if the worker does not. */
    CompletableFuture<List<RankState>> look(int step, int ranks, RankState.Depth depth) {
        long number = count.incrementAndGet();
        Look look = new Look(ranks, new ArrayList<>(), new CompletableFuture<>());
        looks.put(number, look);
        var unused = look.answer().whenComplete((answer, error) -> looks.remove(number));
        worker.accept(new JobProtocol.Look(step, number, depth));
        return look.answer();
    }

    /** Blocks. Negative if the worker does not know. */
    int rankOf(long thread) {
        CompletableFuture<Integer> rank = ranks.computeIfAbsent(thread, any -> new CompletableFuture<>());
        worker.accept(new JobProtocol.WhoIs(thread));
        int answer = Futures.within(RANK_TIMEOUT, rank).orElse(-1);
        ranks.remove(thread);
        return answer;
    }

    void onRank(JobProtocol.RankOf answer) {
        Optional.ofNullable(ranks.get(answer.thread())).ifPresent(rank -> rank.complete(answer.rank()));
    }

    void onSeen(JobProtocol.Seen seen) {
        Look look = looks.get(seen.look());
        if (look == null) return;
        if (seen.rank() == null) look.answer().complete(List.copyOf(look.ranks()));
        else if (look.ranks().size() < look.mostRanks()) look.ranks().add(seen.rank());
    }

    int visit(int step, NodeStep.Visitor visitor) throws IOException {
        Visit visit = new Visit(step, new CompletableFuture<>(), new CompletableFuture<>());
        visits.add(visit);
        worker.accept(new JobProtocol.Visit(step));
        try (PeerStream stream = Futures.within(VISIT_TIMEOUT, visit.stream())
                .orElseThrow(() -> new IOException("the node does not answer"))) {
            return visitor.talk(stream.frames(), stream);
        } finally {
            visits.remove(visit);
            visit.over().complete(true);
        }
    }

    /** Returns when the stream is no longer needed. One is as good as another for the same step. */
    void onVisit(int step, PeerStream stream) {
        for (Visit visit : visits) {
            if (visit.step() != step || !visit.stream().complete(stream)) continue;
            visit.over().join();
            return;
        }
    }
}
