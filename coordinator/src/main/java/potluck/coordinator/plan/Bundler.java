package potluck.coordinator.plan;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import potluck.coordinator.software.JobSoftware;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Permissions;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mpi.Elf;
import potluck.mpi.Inspection;
import potluck.mpi.Libraries;
import potluck.mpi.MpiRuntime;
import potluck.mpi.OwnSystem;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.protocol.spec.JobSpec;
import potluck.share.Share;
import potluck.share.content.Bundle;
import potluck.share.content.Item;
import potluck.share.serving.JobRights;

/** Packs what a job's hosts need. Nothing is packed for a job that stays on this machine. */
public final class Bundler {
    private final Share share;
    private final Roster roster;
    private final Home home;

    public Bundler(Share share, Roster roster, Home home) {
        this.share = share;
        this.roster = roster;
        this.home = home;
    }

    /** {@code rights} gives those of the job, to which this adds what {@code submission} gives if a host is to have its files. */
    public JobBundles pack(Submission submission, List<Host> hosts, Supplier<JobRights> rights) throws IOException {
        Inspection inspection = submission.inspection();
        JobFiles files = submission.files();
        JobSpec spec = submission.request().spec();
        NodeInfo self = roster.self();
        List<Host> remote = submission.workersAmong(self, hosts);
        if (spec.isSandboxed()) remote.forEach(host -> requireImageOn(spec, host.runner()));
        List<Host> needCopies = remote.stream()
                .filter(host -> !submission.showsSoftware(self, host.runner()))
                .toList();
        boolean showsFiles = remote.stream().anyMatch(host -> submission.showsFiles(host.runner()));
        boolean copiesFiles = remote.stream().anyMatch(host -> !submission.showsFiles(host.runner()));
        if (showsFiles)
            rights.get()
                    .add(
                            submission.permissions().get().permissions(),
                            submission.permissions().get().aliases());
        Permissions given =
                remote.isEmpty() ? new Permissions("/") : rights.get().permissions();
        List<Path> denied = pathsOf(given, Permission.Kind.DENIED).toList();
        if (copiesFiles) requireNoneDenied(files.workItems(), denied);

        Optional<JobSoftware> software = needCopies.size() < remote.size()
                ? Optional.of(softwareOf(submission, showsFiles, given))
                : Optional.empty();
        Optional<MpiRuntime> runtime = submission
                .launcher()
                .filter(any -> !needCopies.isEmpty())
                .map(launcher -> launcher.runtime(inspection));
        Preloads preloads = Preloads.of(submission, hosts.size(), home.cacheDir());
        boolean needsLibc = needCopies.stream()
                .anyMatch(host -> JobBundles.needsLoader(self, host, inspection.arch())
                        || JobBundles.needsLoader(self, host, inspection.daemonArch()));

        CodeVersion code = CodeVersion.of(inspection);
        Map<String, Bundle> bundles = new LinkedHashMap<>();
        JobBundles packed = new JobBundles(
                bundles,
                runtime,
                preloads,
                software,
                code,
                copiesFiles,
                !spec.start().isArray());
        Supplier<Bundle> work = () -> share.pack(files.workItems());
        try {
            if (spec.files().isSharedDirectory() || copiesFiles)
                bundles.put(
                        JobFiles.WORK,
                        packed.ownsWork()
                                ? work.get()
                                : submission.arrayInputs().get(code, work));
            if (showsFiles)
                aheadOf(submission.permissions().get(), software, rights.get())
                        .ifPresent(ahead -> bundles.put(Share.AHEAD, ahead));
            if (!needCopies.isEmpty()) bundles.put(JobFiles.PROGRAM, share.pack(files.programItems(runtime, preloads)));
            else
                software.ifPresent(
                        found -> bundles.put(JobFiles.PROGRAM, share.pack(files.programItems(found, preloads))));
            runtime.ifPresent(found -> bundles.put(JobFiles.RUNTIME, share.pack(runtimeItems(found))));
            if (needsLibc) bundles.put(JobFiles.LIBC, share.pack(libcItems(inspection, runtime)));
        } catch (IOException | RuntimeException e) {
            packed.close();
            throw e;
        }
        return packed;
    }

    /** Blocks the first time. With {@code showsFiles}, some worker has the user's files, as far as they are {@code given}. */
    public JobSoftware softwareOf(Submission submission, boolean showsFiles, Permissions given) {
        List<Path> written = Stream.concat(
                        pathsOf(given, Permission.Kind.DIRECTORY, Permission.Kind.WRITE),
                        pathsOf(given, Permission.Kind.NAMED).filter(Files::notExists))
                .toList();
        return submission
                .software()
                .find(
                        showsFiles ? submission.permissions().get().inSystem() : List.of(),
                        written,
                        Stream.concat(home.secrets().stream(), pathsOf(given, Permission.Kind.DENIED))
                                .toList());
    }

    /** A script's slots were chosen before its steps were known. */
    private void requireImageOn(JobSpec spec, NodeInfo node) {
        JobSoftware.whyWithoutImage(spec, roster.self(), node).ifPresent(cause -> {
            throw Failure.cannot(
                            "cannot run the step in "
                                    + spec.image().orElseThrow().name(),
                            cause,
                            "give the whole job --image, which then leaves out such nodes")
                    .exception();
        });
    }

    private static Stream<Path> pathsOf(Permissions given, Permission.Kind... kinds) {
        return given.pathsOf(Set.of(kinds)).stream().map(RawPaths::of);
    }

    /** A directory is copied whole. */
    private static void requireNoneDenied(List<Item> items, List<Path> denied) {
        for (Path path : denied) {
            for (Item item : items) {
                Path source = item.source() == null ? path : RawPaths.real(item.source());
                if (path.startsWith(source) && !path.equals(source) && Files.exists(path))
                    throw Failure.cannot(
                                    "cannot copy " + source + " to other nodes",
                                    "it holds " + path + ", which you have denied them",
                                    "name only its other parts with --input, or use only nodes that can mount your files")
                            .exception();
            }
        }
    }

    /** Gives the bundle of what is sent ahead, if that is anything. */
    private Optional<Bundle> aheadOf(JobPermissions given, Optional<JobSoftware> software, JobRights rights)
            throws IOException {

        rights.add(software.map(JobSoftware::granted).orElse(List.of()), Map.of());
        List<Item> items = given.aheadItems(rights.permissions());
        try {
            return items.isEmpty() ? Optional.empty() : Optional.of(share.pack(items));
        } catch (FailureException e) {
            // They are too many, or one is being written. Ranks then read them through the mount.
            return Optional.empty();
        }
    }

    private static List<Item> runtimeItems(MpiRuntime runtime) {
        return runtime.files().entrySet().stream()
                .map(each -> new Item(each.getKey(), each.getValue()))
                .toList();
    }

    /** This machine's C library and loader, in a folder for each architecture, for nodes whose own will not do. */
    private static List<Item> libcItems(Inspection inspection, Optional<MpiRuntime> runtime) {
        Map<String, Item> items = new TreeMap<>();
        Stream.concat(
                        inspection.binaries().values().stream().map(Libraries::libc),
                        runtime.stream().map(MpiRuntime::libc))
                .flatMap(files -> files.entrySet().stream())
                .forEach(each -> Elf.read(OwnSystem.ROOT, each.getValue())
                        .map(elf -> elf.arch() + "/" + each.getKey())
                        .ifPresent(place -> items.put(place, new Item(place, each.getValue()))));
        return List.copyOf(items.values());
    }
}
