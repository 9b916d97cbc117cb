package potluck.share.mount;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import potluck.share.content.Failures;
import potluck.share.content.JobTicket;
import potluck.share.content.Pulse;
import potluck.share.content.SafeNames;

/** Looks for a peer's job directory at each place where this node may have that peer's share mounted. */
public final class MountFinder {
    private final @Nullable Path ownShare;
    private final Path automountRoot;
    private final MountGuard guard;

    public MountFinder(@Nullable Path ownShare, Path automountRoot, MountGuard guard) {
        this.ownShare = ownShare;
        this.automountRoot = automountRoot;
        this.guard = guard;
    }

    public record SharedDir(Path mount, Path directory) {}

    /** Null if no mount will do; {@code reasons} then says why for each. */
    public @Nullable MountedJob findBundles(JobTicket ticket, String address, List<String> reasons) throws IOException {
        return find(
                ticket.locations(),
                address,
                guard.timeouts().mount(),
                reasons,
                (mount, location, pulse) -> MountedJob.open(mount, ticket, location, pulse));
    }

    /** Null if no mount will do; {@code reasons} then says why for each. */
    public @Nullable SharedDir findSharedDir(JobTicket ticket, List<String> reasons) throws IOException {
        return find(
                ticket.locations().stream().filter(at -> at.sharePath() != null).toList(),
                "",
                guard.timeouts().bulk(),
                reasons,
                (mount, location, pulse) -> new SharedDir(mount, MountedJob.openShared(mount, location)));
    }

    private interface Opener<T> {
        T open(Path mount, JobTicket.Location location, Pulse pulse) throws IOException;
    }

    private <T> @Nullable T find(
            List<JobTicket.Location> locations, String address, Duration first, List<String> reasons, Opener<T> opener)
            throws IOException {
        Duration step = first;
        for (JobTicket.Location location : locations) {
            for (Path mount : mountsOf(location, address, reasons)) {
                long startMillis = guard.clock().millis();
                try {
                    return guard.run(mount, step, pulse -> opener.open(mount, location, pulse));
                } catch (IOException e) {
                    Failures.stopIfInterrupted();
                    reasons.add(Failures.describe(e));
                    // However many mounts hang, the job waits less than twice as long as for one.
                    if (guard.clock().millis() - startMillis >= step.toMillis()) step = step.dividedBy(2);
                }
            }
        }
        return null;
    }

    private Set<Path> mountsOf(JobTicket.Location location, String address, List<String> reasons) {
        Set<Path> mounts = new LinkedHashSet<>();
        if (location.sharePath() != null) {
            if (ownShare != null) mounts.add(ownShare);
            mounts.add(Path.of(location.sharePath()));
        } else if (SafeNames.isWord(address)) {
            mounts.add(automountRoot.resolve(address));
        } else {
            reasons.add(
                    address.isEmpty()
                            ? "an export cannot be mounted through NAT or a relay"
                            : "an export is mounted by IPv4 address, and " + address + " is not one");
        }
        return mounts;
    }
}
