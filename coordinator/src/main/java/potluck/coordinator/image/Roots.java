package potluck.coordinator.image;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.JobPermissions;
import potluck.coordinator.software.JobSoftware;
import potluck.coordinator.software.LinkFollower;
import potluck.coordinator.software.SoftwareFinder;
import potluck.coordinator.workspace.MountPlaces;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.Text;
import potluck.core.workspace.Names;
import potluck.core.workspace.Permission;
import potluck.mesh.membership.Roster;
import potluck.mpi.OwnSystem;
import potluck.mpi.Program;
import potluck.mpi.SystemRoot;
import potluck.node.process.Enclosure;
import potluck.node.process.Supervisors;
import potluck.platform.Digests;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.lasting.LastingMap;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.time.Scheduler;
import potluck.protocol.FramePipe;
import potluck.protocol.files.FileService;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.Image;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.ResultPlaces;
import potluck.share.serving.JobRights;
import potluck.share.serving.ServedFiles;

/** Gives each job its software, and runs an image's programs on this machine. */
public final class Roots {
    /**
     * An image, and the user's files around it.
     *
     * @param inputs with {@code software}, what the job's options give, as whole paths
     * @param within as in {@link JobSpec.Sandboxing}
     */
    public record Setting(
            Image image,
            Path directory,
            Path home,
            String user,
            List<Path> inputs,
            @Nullable Path within) {
        public static Setting of(Image image, Path directory, Map<String, String> environment) {
            return new Setting(
                    image,
                    directory,
                    SoftwareFinder.homeOf(environment),
                    Text.printable(environment.getOrDefault("USER", System.getProperty("user.name"))),
                    List.of(),
                    null);
        }

        Setting in(Path other) {
            return new Setting(image, other, home, user, inputs, other.equals(directory) ? within : null);
        }
    }

    /** Serves a sandbox's software under {@code key}, until {@code until} is closed. */
    public interface SoftwareServer {
        Served serve(String key, Resources until, Consumer<Failure> onFailure);
    }

    /** Mounts of one {@code version} show the same. */
    public record Served(FileService files, String version) {}

    /** What a sandbox has. */
    record Contents(
            Path directory,
            Path home,
            String user,
            List<Permission> given,
            JobSoftware software,
            SoftwareServer server) {}

    final Images images;
    private final Scheduler scheduler;
    private final Roster roster;
    private final Supervisors supervisors;
    private final Workspaces workspaces;
    private final Enclosure.Maker enclosures;
    private final Path originals;

    /** Beneath {@code originals} go the files that a sandbox replaces outside a live directory. */
    public Roots(
            Scheduler scheduler,
            Roster roster,
            Supervisors supervisors,
            Workspaces workspaces,
            Images images,
            Enclosure.Maker enclosures,
            Path originals) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.supervisors = supervisors;
        this.workspaces = workspaces;
        this.images = images;
        this.enclosures = enclosures;
        this.originals = originals;
    }

    public SystemRoot of(JobSpec spec) {
        Image image = spec.image().orElse(null);
        if (image == null) return OwnSystem.ROOT;
        Path directory = spec.origin().directory();
        Setting plain = Setting.of(image, directory, spec.origin().environment());
        List<Path> inputs = Stream.concat(spec.files().inputs().stream(), spec.files().software().stream())
                .flatMap(word -> Program.resolve(directory, word).stream())
                .toList();
        return of(new Setting(
                image,
                directory,
                plain.home(),
                plain.user(),
                inputs,
                spec.within().orElse(null)));
    }

    public SystemRoot of(Setting setting) {
        return new ImageRoot(this, setting);
    }

    /** Fails if this node cannot confine what it runs for itself, which {@code what} needs. */
    public void requireSandbox(String what) {
        roster.self().workspaceObstacle().ifPresent(cause -> {
            throw Failure.cannot(
                            "this machine cannot run " + what + " in the sandbox",
                            cause,
                            "`potluck doctor` says how to mend that; an agent with --no-sandbox needs `potluck stop`, then `potluck start --sandbox`")
                    .exception();
        });
    }

    /** Fails if an image's software must not have all of the job's directory, which the command of {@code --build} needs. */
    void checkBuild(JobSpec spec) {
        Path directory = spec.origin().directory();
        if (workspaces
                .whyNotLive(directory, SoftwareFinder.homeOf(spec.origin().environment()))
                .isPresent())
            throw Failure.cannot(
                            "cannot use --build in " + directory,
                            "software that is not this machine's could read and change all that is there",
                            "put the job's files in a directory of their own")
                    .exception();
    }

    /** Its processes may read {@code named} and the code near those and the job, and do as they like in {@code writable}. */
    public Enclosed enclose(Setting setting, List<Path> named, @Nullable Path writable, Consumer<String> warn)
            throws IOException {
        List<Path> near = Stream.concat(
                        Stream.of(setting.directory()),
                        named.stream().map(file -> RawPaths.real(file).resolveSibling("")))
                .toList();
        Enclosed enclosed = new Enclosed(
                file -> Names.isForCompilers(String.valueOf(file.getFileName()))
                        && JobPermissions.isWithin(file, setting.within())
                        && near.stream().anyMatch(folder -> JobPermissions.isWithin(file, folder)),
                warn);
        JobSoftware software =
                JobSoftware.of(setting.image(), of(setting).tops(), List.of(), Optional.empty(), Map.of(), true, null);
        return open(
                enclosed,
                new Contents(
                        setting.directory(),
                        setting.home(),
                        setting.user(),
                        permissions(setting, named, writable),
                        software,
                        (key, until, onFailure) ->
                                new Served(images.serve(setting.image(), key, until, onFailure), "")));
    }

    Enclosed open(Enclosed enclosed, Contents contents) throws IOException {
        try {
            mount(enclosed, contents);
            return enclosed;
        } catch (IOException | RuntimeException e) {
            enclosed.close();
            throw e;
        }
    }

    private List<Permission> permissions(Setting setting, List<Path> named, @Nullable Path writable) {

        List<Permission> given = new ArrayList<>();
        BiConsumer<Permission.Kind, Path> give = (kind, path) -> {
            if (!JobPermissions.isWithin(RawPaths.real(path), setting.within())) return;
            given.add(new Permission(kind, RawPaths.text(RawPaths.real(path))));
            LinkFollower.linksTo(path)
                    .forEach(link -> given.add(new Permission(Permission.Kind.WAY, RawPaths.text(link))));
        };
        give.accept(Permission.Kind.LISTED, setting.directory());
        named.forEach(file -> give.accept(Permission.Kind.SOFTWARE, file));
        setting.inputs().forEach(path -> give.accept(Permission.Kind.INPUT, path));
        if (writable != null)
            Stream.of(Permission.Kind.DIRECTORY, Permission.Kind.LIVE).forEach(kind -> give.accept(kind, writable));
        return given;
    }

    private void mount(Enclosed enclosed, Contents contents) throws IOException {
        Resources resources = enclosed.resources();
        JobId id = new JobId(Digests.randomHex(4));
        JobRights rights = workspaces.newRights(id, contents.home(), false, LastingMap.none());
        rights.add(contents.given(), Map.of());
        ServedFiles files = new ServedFiles(
                rights,
                new ResultPlaces(id, 1, contents.directory(), originals.resolve(id.value())),
                false,
                LastingMap.none());
        List<FramePipe> ends = FramePipe.pair();
        ends.forEach(resources::add);
        LastingProcess.Place place = supervisors.newPlace();
        scheduler.run(() -> {
            try (FramePipe end = ends.get(1)) {
                files.serve(end.frames(), roster.self().name(), Map.of(), enclosed.asker(), place, false, scheduler);
            } catch (IOException e) {
                // That is how it ends. The mount reports an end that comes too early.
            }
        });
        String key = Digests.randomHex(16);
        Served software = contents.server().serve(key, resources, enclosed::fail);
        OwnPaths paths = new OwnPaths(
                MountPlaces.of(JobSpec.Sharing.WORKSPACE, contents.directory(), rights.permissions()),
                contents.software().forWorker(key, software.version()));
        enclosed.use(
                enclosures.open(paths, contents.user(), ends.get(0).frames(), software.files(), enclosed::fail), files);
    }
}
