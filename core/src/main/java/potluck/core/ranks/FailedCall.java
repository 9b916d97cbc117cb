package potluck.core.ranks;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.ranks.RankState.Place;

/** Names the call in which MPI has ended a rank. MPI's own message has no line. */
public final class FailedCall {
    private static final Pattern BLAME =
            Pattern.compile("(rank (\\d{1,9}) on \\S+) (exited with status|called MPI_Abort).*", Pattern.DOTALL);

    // The status is the error's class, and these are the same in every MPI.
    private static final Map<Integer, String> CLASSES = Map.of(
            1, "a buffer that cannot be used",
            2, "a count that is not valid",
            3, "a datatype that is not valid, or not committed",
            4, "a tag that is not valid",
            5, "a communicator that is not valid",
            6, "a rank that does not exist");

    private FailedCall() {}

    private static Optional<Matcher> blameIn(Failure failure) {
        return Stream.of(failure.problem(), failure.cause())
                .map(BLAME::matcher)
                .filter(Matcher::matches)
                .findFirst();
    }

    public static boolean mayExplain(Failure failure) {
        return blameIn(failure).isPresent();
    }

    /** Takes every rank in order. Empty unless the rank that {@code failure} blames has ended inside a call. */
    public static Optional<Failure> explain(Failure failure, List<RankState> ranks, Function<Place, String> where) {
        Matcher blame = blameIn(failure).orElse(null);
        if (blame == null || Integer.parseInt(blame.group(2)) >= ranks.size()) return Optional.empty();
        RankState rank = ranks.get(Integer.parseInt(blame.group(2)));
        if (rank.phase() != RankState.Phase.IN_MPI
                || rank.totals() == null
                || rank.isFinalizing()
                || rank.call() == null) return Optional.empty();
        String error = CLASSES.get(failure.status());
        return Optional.of(new Failure(
                failure.problem(),
                blame.group(1) + " ended in " + rank.call().describe(where)
                        + (error == null ? "" : "; that status is MPI's for " + error),
                "check that call's arguments, and see any message of MPI's above",
                failure.status()));
    }
}
