package potluck.coordinator.watch;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.ranks.RankState;
import potluck.protocol.local.Profile;

/** Adds up the ranks' totals. */
final class Profiles {
    private static final int MAX_CALLS = 50;
    private static final double NANOS = 1e9;
    /** Of the run's length: by so much a rank must compute longer than the others' average to be named. */
    private static final double CLEAR_SHARE = 0.1;

    private record Line(String call, String where) {}

    private Profiles() {}

    /** Empty if no rank has any. */
    static Optional<Profile> of(StepFacts step, List<RankState> states, SourceLines lines) {
        List<Profile.Rank> ranks = new ArrayList<>();
        List<Profile.Traffic> traffic = new ArrayList<>();
        Map<Line, Profile.Call> calls = new HashMap<>();
        for (RankState state : states) {
            RankState.Totals totals = state.totals();
            if (totals == null) continue;
            List<RankState.Sent> sent = totals.sent().stream()
                    .filter(each -> each.peer() >= 0 && each.peer() < states.size())
                    .toList();
            sent.forEach(
                    each -> traffic.add(new Profile.Traffic(state.rank(), each.peer(), each.bytes(), each.messages())));
            ranks.add(new Profile.Rank(
                    state.rank(),
                    step.nodeOf(state.rank()).name(),
                    step.pathTo(state.rank()),
                    Math.max(0, totals.nanos() - totals.nanosInMpi()) / NANOS,
                    Math.max(0, totals.nanosInMpi()) / NANOS,
                    sent.stream().mapToLong(RankState.Sent::bytes).sum(),
                    sent.stream().mapToLong(RankState.Sent::messages).sum(),
                    totals.collectiveBytes()));
            for (RankState.Cost cost : totals.costs()) {
                Line line = new Line(cost.call().name(), lines.where(cost.call().place()));
                calls.merge(
                        line,
                        new Profile.Call(
                                line.call(),
                                line.where().isEmpty() ? null : line.where(),
                                cost.count(),
                                cost.nanos() / NANOS),
                        (one, other) -> new Profile.Call(
                                one.call(), one.where(), one.count() + other.count(), one.seconds() + other.seconds()));
            }
        }
        if (ranks.isEmpty()) return Optional.empty();
        return Optional.of(new Profile(
                step.number(),
                step.task(),
                step.command(),
                ranks,
                calls.values().stream()
                        .sorted(Comparator.comparingDouble(Profile.Call::seconds)
                                .reversed())
                        .limit(MAX_CALLS)
                        .toList(),
                traffic,
                waitedFor(ranks)));
    }

    private static @Nullable Integer waitedFor(List<Profile.Rank> ranks) {
        Profile.Rank most = Collections.max(ranks, Comparator.comparingDouble(Profile.Rank::computingSeconds));
        double others = ranks.stream()
                .filter(rank -> !rank.equals(most))
                .mapToDouble(Profile.Rank::computingSeconds)
                .average()
                .orElse(Double.MAX_VALUE);
        return most.computingSeconds() - others > CLEAR_SHARE * (most.computingSeconds() + most.mpiSeconds())
                ? most.rank()
                : null;
    }
}
