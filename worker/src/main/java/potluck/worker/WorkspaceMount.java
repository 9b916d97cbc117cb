package potluck.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.workspace.Places;
import potluck.platform.RawPaths;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.job.OwnPaths;
import potluck.share.fuse.FuseMount;
import potluck.share.live.LiveFileSystem;
import potluck.share.live.ScratchFiles;

/**
 * What one mount of the submitter's files is made of.
 *
 * @param scratchServer starts the server of {@code view}'s scratch space
 * @param sentAhead the bundle with copies of some of the files
 * @param pages a directory of this node's that the job cannot reach
 * @param mpiCalls rises whenever one of the job's ranks here makes an MPI call
 */
record WorkspaceMount(
        SandboxView view,
        NodeScratch scratch,
        ScratchFiles.Server scratchServer,
        @Nullable Path sentAhead,
        Path pages,
        LongSupplier mpiCalls) {
    /** {@code onFailure} hears why the job cannot be right, and {@code onLoss} why nothing is answered any more. */
    ServedMount serve(
            Scheduler scheduler,
            FuseMount mount,
            FrameStream submitter,
            Consumer<Failure> onFailure,
            Consumer<IOException> onLoss)
            throws IOException {
        OwnPaths.Workspace workspace = Objects.requireNonNull(view.paths().workspace());
        Set<String> fixed = view.fixedInWorkspace();
        Map<String, String> places = new TreeMap<>();
        NodeScratch.places(workspace.home()).forEach((place, name) -> places.put(place.substring(1), name));
        ScratchFiles ownFiles = new ScratchFiles(
                scratch.directory(),
                places,
                scratch.made(),
                path -> fixed.stream().anyMatch(each -> Places.isAtOrBeneath(each, path))
                        || workspace.directory().equals(Places.parent("/" + path)),
                scratchServer,
                mount.notes());
        LiveFileSystem live = new LiveFileSystem(
                submitter,
                scheduler,
                new LiveFileSystem.Shape(
                        workspace.directory().substring(1), fixed, sentAhead, RawPaths.text(view.workspace())),
                new LiveFileSystem.Guests(
                        ownFiles, Files.createDirectories(pages), mount.notes(), mpiCalls, onFailure));
        ServedMount served = new ServedMount(mount, live, scheduler, onLoss);
        scheduler.run(() -> {
            try {
                live.readReplies();
            } catch (IOException e) {
                served.lose(e);
            }
        });
        return served;
    }
}
