package potluck.coordinator.watch;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.Host;
import potluck.core.ranks.ClosedGroup;
import potluck.core.ranks.Deadlock;
import potluck.core.ranks.DeadlockFinder;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankState.Depth;
import potluck.node.process.NodeStep;

/**
 * Looks at a step now and then, to find a deadlock. Hosts are not read at one moment, so a verdict needs two whole looks. A rank that is alike in both
 * was as it is shown for all the time between them.
 */
final class DeadlockWatch {
    static final Duration INTERVAL = Duration.ofSeconds(2);

    private record Mark(RankState.Phase phase, long progress, RankState.@Nullable Messages messages) {
        static Mark of(RankState rank) {
            return new Mark(rank.phase(), rank.progress(), rank.messages());
        }
    }

    /** The deadlock, and the ranks that show it. */
    record Found(Deadlock deadlock, List<RankState> ranks) {}

    private final Function<Host, NodeStep> step;
    private final List<Host> hosts;
    private List<RankState> glance = List.of();
    private List<RankState> whole = List.of();
    private boolean standsStill;

    DeadlockWatch(Function<Host, NodeStep> step, List<Host> hosts) {
        this.step = step;
        this.hosts = hosts;
    }

    /** Blocks. Call it once in each interval. */
    Optional<Found> check() {
        List<RankState> glanceBefore = glance;
        List<RankState> wholeBefore = whole;
        glance = RankLooks.take(step, hosts, Depth.GLANCE).join().ranks();
        whole = List.of();
        standsStill = false;
        if (!ClosedGroup.mayBeAmong(glance, alike(glanceBefore, glance))) return Optional.empty();
        List<RankState> ranks =
                RankLooks.take(step, hosts, Depth.MESSAGES).join().ranks();
        whole = ranks;
        Set<Integer> still = alike(wholeBefore, ranks);
        standsStill = still.size() == ranks.size() && ranks.stream().allMatch(RankState::isWaitingOrDone);
        return DeadlockFinder.find(ranks, still).map(deadlock -> new Found(deadlock, ranks));
    }

    /** Whether at the last check every rank was waiting, and had not moved since the one before. */
    boolean standsStill() {
        return standsStill;
    }

    private static Set<Integer> alike(List<RankState> before, List<RankState> now) {
        return IntStream.range(0, before.size())
                .filter(rank -> Mark.of(before.get(rank)).equals(Mark.of(now.get(rank))))
                .boxed()
                .collect(Collectors.toSet());
    }
}
