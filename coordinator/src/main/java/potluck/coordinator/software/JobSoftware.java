package potluck.coordinator.software;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.workspace.Permission;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.RawPaths;
import potluck.protocol.job.OwnPaths;
import potluck.share.serving.SoftwareTrees;

/**
 * What workers show a job of this machine, read-only and at the same paths.
 *
 * @param links links on the way to the trees, with where they lead
 * @param granted what the workspace is to let ranks read, since it cannot be cached apart from the user's files
 * @param variables those of the user's that find and set up that software
 * @param showsProgram whether the job's program runs from its own path, and not from a copy
 */
public record JobSoftware(
        SoftwareTrees trees,
        Map<String, String> links,
        List<Permission> granted,
        Optional<Path> home,
        Map<String, String> variables,
        boolean showsProgram) {
    /** Why {@code node} cannot run the software of {@code self}. */
    public static Optional<String> obstacle(NodeInfo self, NodeInfo node) {
        if (!node.machine().arch().equals(self.machine().arch()))
            return Optional.of("it is " + node.machine().arch());
        return node.workspaceObstacle();
    }

    public boolean covers(JobSoftware other) {
        return home.equals(other.home)
                && links.entrySet().containsAll(other.links.entrySet())
                && other.trees.own().stream().allMatch(trees::ownShows);
    }

    public boolean shows(Path path) {
        return new LinkFollower()
                .follow(path)
                .filter(real -> trees.ownShows(real) || trees.isInSystem(real))
                .isPresent();
    }

    public String describe() {
        return Stream.concat(
                        Stream.of("this machine's system"),
                        Stream.concat(
                                trees.own().stream().map(RawPaths::text),
                                granted.stream()
                                        .filter(permission -> permission.kind() == Permission.Kind.SOFTWARE)
                                        .map(Permission::path)))
                .collect(Collectors.joining(", "));
    }

    public OwnPaths.Software forWorker(String key, String version) {
        return new OwnPaths.Software(
                Stream.concat(trees.system().stream(), trees.own().stream())
                        .map(RawPaths::text)
                        .toList(),
                links,
                home.map(RawPaths::text).orElse(null),
                key,
                version);
    }
}
