package potluck.coordinator.watch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import potluck.coordinator.plan.Host;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankState.Depth;
import potluck.node.process.NodeStep;

/** Asks a step's hosts about their ranks. */
final class RankLooks {
    private static final Duration TIMEOUT = Duration.ofSeconds(3);

    /** {@code ranks} are all those of the hosts that were asked, in order; those of the {@code silent} are unobserved. */
    record Look(List<RankState> ranks, List<Host> silent) {}

    private RankLooks() {}

    /** The result always comes. */
    static CompletableFuture<Look> take(Function<Host, NodeStep> step, List<Host> hosts, Depth depth) {
        Map<Host, CompletableFuture<Optional<List<RankState>>>> answers = new LinkedHashMap<>();
        for (Host host : hosts)
            answers.put(
                    host,
                    step.apply(host)
                            .look(depth)
                            .orTimeout(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                            .handle((states, error) -> Optional.ofNullable(states)));
        return CompletableFuture.allOf(answers.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> {
                    List<RankState> ranks = new ArrayList<>();
                    List<Host> silent = new ArrayList<>();
                    answers.forEach((host, answer) -> {
                        Map<Integer, RankState> told = new HashMap<>();
                        answer.join()
                                .ifPresentOrElse(
                                        states -> states.forEach(state -> told.put(state.rank(), state)),
                                        () -> silent.add(host));
                        // A node speaks only for its own ranks.
                        IntStream.range(host.firstRank(), host.firstRank() + host.ranks())
                                .forEach(rank -> ranks.add(told.getOrDefault(rank, RankState.unobserved(rank))));
                    });
                    return new Look(ranks, silent);
                });
    }
}
