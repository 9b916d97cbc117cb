package potluck.share.live;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileStatus;

/**
 * Answers two questions from a reply that has only just come. Programs ask for the status of each file that they open, and Python asks
 * for that of its script's directory before each import. A status is used again only while no rank here has made an MPI call or another
 * call on a file, by which it could have heard of a change.
 */
final class RecentStatus {
    private static final long AFTER_OPENING_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    // On a shorter link, asking costs little.
    private static final long LONG_LINK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final int LOOKS_BEFORE_REUSE = 2;

    /** What the ranks here had done when a call was sent. */
    record Quiet(long fileCalls, long mpiCalls) {}

    /** {@code looks} is how often in a row it has been asked for. */
    record Seen(FileStatus status, Quiet since, long untilNanos, int looks, boolean isBeingRenewed) {}

    private final FileClient client;
    private final LongSupplier mpiCalls;

    RecentStatus(FileClient client, LongSupplier mpiCalls) {
        this.client = client;
        this.mpiCalls = mpiCalls;
    }

    private Quiet now() {
        return new Quiet(client.tellingCalls(), mpiCalls.getAsLong());
    }

    /** For a call that is about to be sent. */
    Quiet withNextCall() {
        return new Quiet(client.tellingCalls() + 1, mpiCalls.getAsLong());
    }

    /** The file is new or empty, or has a lease, which keeps its size as it is. */
    void opened(Inode file, FileStatus status, Quiet since, long askedAtNanos, boolean hasLease) {
        long nanos = Math.max(
                Math.min(client.nanos() - askedAtNanos, AFTER_OPENING_NANOS), hasLease ? client.roundTripNanos() : 0);
        file.recent = new Seen(status, since, client.nanos() + nanos, LOOKS_BEFORE_REUSE, true);
    }

    /** Sends {@code look}, which is for a directory. */
    void lookAtDirectory(FileCall look, Inode directory, Consumer<FileReply> then) {
        if (client.roundTripNanos() < LONG_LINK_NANOS) {
            client.sendAside(look, then);
            return;
        }
        Quiet since = now();
        client.sendAside(look, reply -> {
            Seen before = directory.recent;
            int looks = before != null && before.since().equals(since)
                    ? Math.min(before.looks() + 1, LOOKS_BEFORE_REUSE)
                    : 1;
            boolean isSame = !reply.failed()
                    && reply.status().isDirectory()
                    && (directory.identity.id() == 0 || directory.identity.equals(Inode.Identity.of(reply.status())));
            directory.recent = isSame
                    ? new Seen(reply.status(), since, client.nanos() + 2 * client.roundTripNanos(), looks, false)
                    : null;
            then.accept(reply);
        });
    }

    /** Null if the submitter must be asked. A directory's is renewed meanwhile, for the next time. */
    @Nullable
    FileStatus of(Inode node) {
        Seen seen = node.recent;
        if (seen == null
                || seen.looks() < LOOKS_BEFORE_REUSE
                || client.nanos() - seen.untilNanos() > 0
                || !seen.since().equals(now())) return null;
        if (!seen.isBeingRenewed()) {
            node.recent = new Seen(seen.status(), seen.since(), seen.untilNanos(), seen.looks(), true);
            lookAtDirectory(FileCall.of(new FileOperation.Look(), node.target()), node, reply -> {});
        }
        return seen.status();
    }
}
