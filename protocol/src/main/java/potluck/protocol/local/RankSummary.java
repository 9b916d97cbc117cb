package potluck.protocol.local;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one rank is doing.
 *
 * @param step counts the launches of the job that this agent has made, from 0
 * @param state computing, in-mpi, exited, or unknown where nothing observes the rank
 * @param call the MPI function that it is in
 * @param peer the rank that it waits for, or the root of a collective call
 * @param where the file and line of {@code call}, or else a function or an address
 * @param seconds how long it has been in {@code call}
 * @param after the last call of a rank that computes, and its place
 * @param stack the outermost call first; only if it was asked for
 */
public record RankSummary(
        int step,
        @Nullable Integer task,
        int rank,
        String node,
        String state,
        @Nullable String call,
        @Nullable Integer peer,
        @Nullable Integer tag,
        @Nullable String where,
        double seconds,
        @Nullable String after,
        @Nullable List<String> stack) {}
