package potluck.core.ranks;

import java.util.List;

/**
 * When one rank was in MPI. Times are nanoseconds of its own node's clock.
 *
 * @param now when it was looked at
 * @param start when {@code MPI_Init} returned, or 0 if it has not
 * @param end when the rank ended, or else {@code now}
 */
public record RankTrace(long now, long start, long end, List<RankState.Call> calls, List<Span> spans) {
    /** One call, or {@code count} short ones that took {@code nanos} together. {@code call} is a position among the calls. */
    public record Span(long start, long end, long nanos, int call, long count) {}
}
