package potluck.coordinator.watch;

import java.io.Closeable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.plan.Host;
import potluck.core.NodeId;
import potluck.core.ranks.RankState;
import potluck.node.process.NodeStep;
import potluck.platform.time.Scheduler;

/** Reads the clocks of a traced step's other hosts: often at first, since the step may be short, and then now and then. */
final class StepClocks implements Closeable {
    private static final Duration TURN = Duration.ofMillis(25);
    private static final int TURNS_BETWEEN_LATER_READINGS = 40;
    private static final int MOST_EARLY_TURNS = 400;

    private final Scheduler scheduler;
    private final Function<Host, NodeStep> access;
    private final List<Host> hosts;
    private final Map<NodeId, HostClock> clocks;
    private final Scheduler.Timer turns;
    private int turn;

    StepClocks(Scheduler scheduler, Function<Host, NodeStep> access, List<Host> all) {
        this.scheduler = scheduler;
        this.access = access;
        hosts = all.stream().filter(host -> !host.local()).toList();
        clocks = hosts.stream().collect(Collectors.toMap(host -> host.runner().id(), host -> new HostClock()));
        turns = hosts.isEmpty() ? () -> {} : scheduler.every(TURN, this::takeTurn);
    }

    private HostClock clockOf(Host host) {
        return Objects.requireNonNull(clocks.get(host.runner().id()));
    }

    private void takeTurn() {
        turn++;
        read(hosts.stream()
                        .filter(host -> turn % TURNS_BETWEEN_LATER_READINGS == 0
                                || (turn < MOST_EARLY_TURNS && clockOf(host).count() < HostClock.READINGS)))
                .join();
    }

    /** Never blocks. */
    CompletableFuture<?> readAll() {
        return read(hosts.stream());
    }

    private CompletableFuture<?> read(Stream<Host> some) {
        return CompletableFuture.allOf(some.map(this::read).toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<?> read(Host host) {
        long askedAt = scheduler.nanos();
        return RankLooks.take(access, List.of(host), RankState.Depth.CLOCK)
                .thenAccept(look -> look.ranks().stream()
                        .flatMap(rank -> Stream.ofNullable(rank.trace()))
                        .findFirst()
                        .ifPresent(trace -> clockOf(host).add(askedAt, trace.now(), scheduler.nanos())));
    }

    HostClock.Alignment alignmentOf(Host host) {
        return host.local() ? HostClock.Alignment.NONE : clockOf(host).alignment();
    }

    @Override
    public void close() {
        turns.cancel();
    }
}
