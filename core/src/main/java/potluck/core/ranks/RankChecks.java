package potluck.core.ranks;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.ranks.RankState.Call;

/**
 * What one rank has tallied for {@code --check}.
 *
 * @param hasOtherThreads whether another thread has called MPI, unobserved
 * @param lacksMessages whether some of its sends and receives are not among the uses
 * @param lacksRequests whether it has waited for a request that was not seen to begin
 * @param aroundInput the calls between which it has read to the end of its input, if it has
 */
public record RankChecks(
        List<Use> uses,
        boolean hasOtherThreads,
        boolean lacksMessages,
        boolean lacksCollectives,
        boolean lacksRequests,
        List<Call> aroundInput) {
    /** One of MPI's own. */
    public record Type(String name, int size) {
        /** The same for types that hold the same numbers. Empty for one that programs use to carry anything, such as bytes. */
        Optional<String> kind() {
            if (name.matches("MPI_(FLOAT|DOUBLE|LONG_DOUBLE|REAL\\d*|DOUBLE_PRECISION)"))
                return Optional.of("real" + size);
            boolean isWhole = name.matches(
                    "MPI_(UNSIGNED|(UNSIGNED_)?(SHORT|LONG|LONG_LONG)|INT|LONG_LONG_INT|U?INT\\d+_T|INTEGER\\d*)");
            return isWhole && size > 1 ? Optional.of("whole" + size) : Optional.empty();
        }
    }

    /**
     * Calls from one place that were alike.
     *
     * @param peer of a collective: its root
     * @param group a message's channel, or a collective's communicator
     * @param type of a message; null if it may stand for any
     * @param bytes of a collective: what goes between two of its ranks, where that is one figure
     * @param otherBytes the same by the call's other count, which must agree
     * @param first of a collective: how many its communicator had had before the first of these
     * @param stride how far each was from the one before, or 0 if that varied
     */
    public record Use(
            RankState.Kind kind,
            Call call,
            int peer,
            int group,
            @Nullable Type type,
            long bytes,
            long otherBytes,
            long count,
            int first,
            int stride) {
        /** Whether the collective call with that number is known to be one of these. */
        boolean covers(int number) {
            long after = (long) number - first;
            return after == 0 || (stride > 0 && after > 0 && after % stride == 0 && after / stride < count);
        }
    }

    Stream<Call> calls() {
        return Stream.concat(uses.stream().map(Use::call), aroundInput.stream());
    }
}
