package potluck.coordinator.software;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.workspace.Permission;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.RawPaths;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.Image;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.OtherKind;
import potluck.share.serving.SoftwareTrees;

/**
 * What workers show a job of this machine, read-only and at the same paths.
 *
 * @param links links on the way to the trees, with where they lead
 * @param granted what the workspace is to let ranks read, since it cannot be cached apart from the user's files
 * @param variables those of the user's that find and set up that software
 * @param showsProgram whether the job's program runs from its own path, and not from a copy
 * @param image null unless the trees are those of an image, and not this machine's
 * @param otherKind the same for nodes with another kind of processor, if the job can use those
 */
public record JobSoftware(
        SoftwareTrees trees,
        Map<String, String> links,
        List<Permission> granted,
        Optional<Path> home,
        Map<String, String> variables,
        boolean showsProgram,
        @Nullable Image image,
        @Nullable JobSoftware otherKind) {
    /** {@code tops} are those of {@code image}, as {@code SystemRoot} gives them. */
    public static JobSoftware of(
            Image image,
            Map<String, String> tops,
            List<Permission> granted,
            Optional<Path> home,
            Map<String, String> variables,
            boolean showsProgram,
            @Nullable OtherKind other) {
        Map<String, String> links = new TreeMap<>(tops);
        List<Path> trees = links.entrySet().stream()
                .filter(top -> top.getValue().isEmpty())
                .map(top -> RawPaths.of(top.getKey()))
                .toList();
        links.values().removeIf(String::isEmpty);
        return new JobSoftware(
                new SoftwareTrees(trees, List.of(), List.of(), Path.of("")),
                links,
                granted,
                home,
                variables,
                showsProgram,
                image,
                other == null ? null : of(other.image(), other.tops(), granted, home, variables, showsProgram, null));
    }

    /** Why {@code node} cannot run the software that {@code self} gives that job. */
    public static Optional<String> obstacle(JobSpec spec, NodeInfo self, NodeInfo node) {
        String arch = node.machine().arch();
        if (!arch.equals(self.machine().arch())
                && spec.otherKind().filter(other -> other.isFor(arch)).isEmpty()) return Optional.of("it is " + arch);
        return node.workspaceObstacle();
    }

    /** What {@code node} is shown, if anything. */
    public Optional<JobSoftware> on(NodeInfo self, NodeInfo node) {
        String arch = node.machine().arch();
        Optional<JobSoftware> ofKind = arch.equals(self.machine().arch())
                ? Optional.of(this)
                : Optional.ofNullable(otherKind)
                        .filter(other -> other.images().get(0).arch().equals(arch));
        return ofKind.filter(any -> node.workspaceObstacle().isEmpty());
    }

    /** One for each kind of processor, or none. */
    public List<Image> images() {
        return Stream.concat(
                        Stream.ofNullable(image), Stream.ofNullable(otherKind).map(JobSoftware::image))
                .toList();
    }

    /** {@code failure} speaks of this machine's software, which the job does not have. */
    public static Failure in(Image image, Failure failure) {
        if (failure.status() == ExitStatus.TRY_AGAIN) return failure;
        return new Failure(
                failure.problem(),
                failure.cause() + "\nall the job's software is that of " + image.name(),
                failure.remedy().startsWith("install")
                        ? "add that to " + image.name() + ", or choose other software with --image"
                        : failure.remedy(),
                failure.status());
    }

    /** Why {@code node} cannot have that job's image, and what would change that. */
    public static Optional<String> whyWithoutImage(JobSpec spec, NodeInfo self, NodeInfo node) {
        Image image = spec.image().orElse(null);
        if (image == null) return Optional.empty();
        String arch = node.machine().arch();
        if (!arch.equals(image.arch())
                && spec.otherKind().filter(other -> other.isFor(arch)).isEmpty())
            return Optional.of(
                    node.name() + " is " + arch + ", and the job is for " + image.arch() + "; "
                            + Objects.requireNonNullElse(
                                    Objects.requireNonNull(spec.sandboxing()).whyOneKind(),
                                    "only a job of `potluck run` can mix x86_64 and aarch64, if both are in the pool when it is submitted"));
        return obstacle(spec, self, node)
                .map(cause -> node.name() + " cannot run " + image.name() + ", since " + cause
                        + "; `potluck doctor` there says how to mend that");
    }

    public boolean covers(JobSoftware other) {
        return home.equals(other.home)
                && images().equals(other.images())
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
                        Stream.of(image == null ? "this machine's system" : image.name()),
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
                image == null ? version : image.id());
    }
}
