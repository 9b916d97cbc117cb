package potluck.agent.job.workspace;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import potluck.core.Failure;
import potluck.core.reservation.Attempt;
import potluck.share.PublishedJob;
import potluck.share.Share;
import potluck.share.content.Bundle;
import potluck.share.content.Item;
import potluck.share.content.Moment;
import potluck.share.results.ResultMerger;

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
    private final boolean hasShareDirectory;

    public Workspaces(Share share, boolean hasShareDirectory) {
        this.share = share;
        this.hasShareDirectory = hasShareDirectory;
    }

    /** Fails if this node cannot make such a workspace, or {@code items} cannot be sent. */
    public void check(boolean shared, List<Item> items) {
        if (shared && !hasShareDirectory) {
            throw Failure.cannot(
                            "cannot use --shared-dir",
                            "it needs a directory that every node mounts and can write, and this node has none",
                            "on each node, run `potluck stop`, then `potluck start --share DIR`")
                    .exception();
        }
        share.check(items);
    }

    public Workspace open(
            Attempt attempt, boolean shared, Map<String, Bundle> bundles, String hostfile, Destination to) {
        PublishedJob published = share.publish(attempt.job(), attempt.number(), bundles, hostfile, shared);
        ResultMerger results = published.results(to.directory(), to.replaced(), to.editsFrom());
        Path onShare = published.sharedDir();
        return onShare == null
                ? new CopiedWorkspace(published, results, to.directory())
                : new SharedWorkspace(published, results, onShare);
    }

    /** Deletes what is left of the closed workspace that has this hostfile. */
    public void forget(Path hostfile) {
        share.forget(hostfile);
    }
}
