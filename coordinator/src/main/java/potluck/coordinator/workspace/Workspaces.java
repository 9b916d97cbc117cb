package potluck.coordinator.workspace;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.reservation.Attempt;
import potluck.platform.RawPaths;
import potluck.platform.lasting.LastingMap;
import potluck.platform.settings.Answers;
import potluck.protocol.job.OwnPaths;
import potluck.share.PublishedJob;
import potluck.share.Share;
import potluck.share.content.Bundle;
import potluck.share.content.Item;
import potluck.share.content.JobTicket;
import potluck.share.content.Moment;
import potluck.share.serving.JobRights;
import potluck.share.store.Snapshot;

/** Makes the workspaces of this node's jobs. */
public final class Workspaces {
    /**
     * Where a job's results go.
     *
     * @param replaced where the older files are kept that results replace
     * @param editsFrom a file of the user's that changes after this is never replaced
     */
    public record Destination(Path directory, Path replaced, Moment editsFrom) {}

    private final Share share;
    private final List<Path> secrets;
    private final Path answers;
    private volatile @Nullable Function<JobId, Consumer<String>> misses;

    /** No job sees {@code secrets}. {@code answers} is the file of what the user has allowed. */
    public Workspaces(Share share, List<Path> secrets, Path answers) {
        this.answers = answers;
        this.share = share;
        this.secrets = secrets;
    }

    /** From now on each job notes the paths that its ranks miss. */
    public void noteMissesIn(Function<JobId, Consumer<String>> logs) {
        misses = logs;
    }

    /** Fails if {@code items} cannot be sent. */
    public void check(List<Item> items) {
        share.check(items);
    }

    /** Why other people's machines must not have {@code directory}, or cannot. */
    public Optional<String> whyNotLive(Path directory, Path home) {
        if (home.startsWith(directory))
            return Optional.of("other people's machines could read and change your whole home directory");
        if (secrets.stream().anyMatch(secret -> secret.startsWith(directory) || directory.startsWith(secret)))
            return Optional.of("other people's machines could read and change potluck's own files there");
        return OwnPaths.canShow(RawPaths.text(directory))
                ? Optional.empty()
                : Optional.of("every node has its own " + directory);
    }

    /** Fails if there is such a reason. */
    public void checkLive(Path directory, Path home) {
        Optional<String> cause = whyNotLive(directory, home);
        if (cause.isEmpty()) return;
        throw Failure.cannot(
                        "cannot use --live in " + directory,
                        cause.get(),
                        "put the job's files in a directory of their own and run it there, or run it with --no-live")
                .exception();
    }

    /** Fails if the user's remembered answers cannot be read. A job that {@code isSealed} has none of them. */
    public JobRights newRights(JobId job, Path home, boolean isSealed, LastingMap notes) {
        JobRights rights = new JobRights(
                job,
                RawPaths.text(home),
                secrets,
                new Answers(isSealed ? Path.of("/dev/null") : answers, RawPaths.text(home)),
                notes);
        Optional.ofNullable(misses).ifPresent(logs -> rights.onMiss(logs.apply(job)));
        return rights;
    }

    public Workspace open(
            Attempt attempt, boolean shared, Map<String, Bundle> bundles, String hostfile, Destination to) {
        return of(share.publish(attempt.job(), attempt.number(), bundles, hostfile, shared), to);
    }

    private static Workspace of(PublishedJob published, Destination to) {
        return new Workspace(
                published, published.results(to.directory(), to.replaced(), to.editsFrom()), to.directory());
    }

    /** For an attempt that an earlier agent has published. */
    public Workspace reopen(
            Attempt attempt,
            JobTicket ticket,
            Path hostfile,
            Map<String, Snapshot.Original> originals,
            String sharedStart,
            Destination to) {
        return of(share.reopen(attempt.job(), attempt.number(), ticket, hostfile, originals, sharedStart), to);
    }

    /** Deletes what is left of the closed workspace that has this hostfile. */
    public void forget(Path hostfile) {
        share.forget(hostfile);
    }
}
