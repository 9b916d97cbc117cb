package potluck.protocol.local;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;

/**
 * What {@code status} shows.
 *
 * @param role owner, staff or member
 * @param state ready, paused or in-use
 * @param memory in bytes, for all other people's jobs together
 * @param jobs those that have slots here
 * @param gpus the model of each that it lends
 * @param guestNetwork host or none
 */
public record Lending(
        String pool,
        String name,
        String role,
        boolean closed,
        int nodes,
        int poolSlots,
        String state,
        int slots,
        long memory,
        boolean sandbox,
        List<User> jobs,
        List<String> notices,
        List<String> gpus,
        String guestNetwork) {
    /** Of an {@code own} job, and of one that has not started here, less is known. */
    public record User(
            JobId job,
            String submitter,
            boolean own,
            int slots,
            @Nullable String user,
            @Nullable String command,
            @Nullable Long started) {}
}
