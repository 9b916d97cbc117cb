package potluck.coordinator.watch;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.Host;
import potluck.core.ranks.Deadlock;
import potluck.core.ranks.DeadlockFinder;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankState.Depth;
import potluck.node.process.NodeStep;

/**
 * Looks at a step now and then, to find a deadlock. Hosts are not read at one moment, so a verdict needs two whole looks
 * that are alike: every rank was then as it is shown for all the time between them.
 */
final class DeadlockWatch {
    static final Duration INTERVAL = Duration.ofSeconds(2);

    private record Mark(RankState.Phase phase, long progress, RankState.@Nullable Messages messages) {}

    /** The deadlock, and the ranks that show it. */
    record Found(Deadlock deadlock, List<RankState> ranks) {}

    private final Function<Host, NodeStep> step;
    private final List<Host> hosts;
    // While one host's ranks move, the others need not be asked.
    private Host witness;
    private List<Mark> glance = List.of();
    private List<Mark> whole = List.of();

    DeadlockWatch(Function<Host, NodeStep> step, List<Host> hosts) {
        this.step = step;
        this.hosts = hosts;
        witness = hosts.get(0);
    }

    /** Blocks. Call it once in each interval. */
    Optional<Found> check() {
        List<Mark> before = glance;
        List<RankState> seen =
                RankLooks.take(step, List.of(witness), Depth.GLANCE).join().ranks();
        glance = marksOf(seen);
        List<Mark> wholeBefore = whole;
        whole = List.of();
        if (!glance.equals(before) || !seen.stream().allMatch(RankState::isWaitingOrDone)) return Optional.empty();
        Optional<Host> working = findWorking();
        if (working.isPresent()) return Optional.empty();
        List<RankState> ranks =
                RankLooks.take(step, hosts, Depth.MESSAGES).join().ranks();
        whole = marksOf(ranks);
        return whole.equals(wholeBefore)
                ? DeadlockFinder.find(ranks).map(deadlock -> new Found(deadlock, ranks))
                : Optional.empty();
    }

    private Optional<Host> findWorking() {
        Optional<Host> working = RankLooks.take(step, hosts, Depth.GLANCE).join().ranks().stream()
                .filter(rank -> !rank.isWaitingOrDone())
                .flatMap(rank -> hosts.stream().filter(host -> host.has(rank.rank())))
                .findFirst();
        working.ifPresent(host -> witness = host);
        return working;
    }

    private static List<Mark> marksOf(List<RankState> ranks) {
        return ranks.stream()
                .map(rank -> new Mark(rank.phase(), rank.progress(), rank.messages()))
                .toList();
    }
}
