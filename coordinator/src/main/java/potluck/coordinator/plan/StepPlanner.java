package potluck.coordinator.plan;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.software.JobSoftware;
import potluck.coordinator.workspace.Workspace;
import potluck.core.Quantities;
import potluck.mesh.membership.NodeInfo;
import potluck.mpi.Inspection;
import potluck.mpi.InterfaceSettings;
import potluck.mpi.Launch;
import potluck.mpi.Launcher;
import potluck.mpi.Libraries;
import potluck.mpi.McaParameters;
import potluck.mpi.MixGuard;
import potluck.mpi.MpiRuntime;
import potluck.mpi.PmiLaunch;
import potluck.mpi.Program;
import potluck.mpi.Scripts;
import potluck.node.process.JobProcesses;
import potluck.node.process.Sandbox;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.StepOrder;
import potluck.protocol.job.Word;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.Image;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.OtherKind;

/** Decides what one step runs: the launcher here, a daemon on each other host, and the ranks. */
public final class StepPlanner {
    private static final long SPARE_FILES = 256;
    private static final long FILES_PER_HOST_OR_RANK = 12;
    // Hydra spawns as many as it is asked to.
    private static final int SPAWNS_BEYOND_SLOTS = 64;
    private static final String LIBRARY_PATH = "LD_LIBRARY_PATH";

    private final Submission submission;
    private final Layout layout;
    private final JobBundles bundles;
    private final Workspace workspace;
    private final Inspection inspection;
    private final JobRequest request;
    private final List<ProcessSpec.Variable> variables;
    private final Map<String, String> settingsInFiles;
    private final int pmiJob;
    private final Meeting meeting;

    /** {@code variables} are for every rank, and come after all others. */
    public StepPlanner(
            Submission submission,
            Layout layout,
            JobBundles bundles,
            Workspace workspace,
            List<ProcessSpec.Variable> variables,
            Meeting meeting) {
        this.meeting = meeting;
        this.variables = variables;
        this.submission = submission;
        this.layout = layout;
        this.bundles = bundles;
        this.workspace = workspace;
        this.inspection = submission.inspection();
        this.request = submission.request();
        settingsInFiles = submission.settingsInFiles();
        pmiJob = submission.servesPmi(layout) ? PmiLaunch.newJobNumber() : 0;
    }

    /** Gives the step's directory on this node. */
    public interface OwnDirectory {
        Path get() throws IOException;
    }

    /** {@code hostfile} is that of the step's workspace, if the step has that to itself. */
    public StepPlan plan(OwnDirectory own, @Nullable Path hostfile) throws IOException {
        Launcher launcher = submission.launcher().filter(any -> pmiJob == 0).orElse(null);
        Host first = layout.hosts().get(0);
        if (layout.runsAsUser(first)) linkPreloads(own.get());
        var observing = new StepPlan.Observing(
                bundles.preloads().observer().isPresent(), bundles.preloads().whyUnobserved());
        if (launcher == null) {
            return new StepPlan(
                    layout,
                    pmiJob == 0 ? new StepPlan.Direct() : new StepPlan.ServedPmi(),
                    layout.hosts().stream()
                            .map(host -> new StepPlan.NodePlan(host.runner().id(), direct(host), Map.of(), setup(host)))
                            .toList(),
                    observing);
        }
        String stub = layout.isSandboxed()
                ? Sandbox.NATIVE + "/" + JobProcesses.STUB
                : RawPaths.text(own.get().resolve(JobProcesses.STUB));
        Path hosts = layout.isSandboxed()
                ? Path.of(Sandbox.JOB_DIRECTORY, StepOrder.Setup.HOSTFILE)
                : hostfile != null
                        ? hostfile
                        : Files.writeString(own.get().resolve(StepOrder.Setup.HOSTFILE), submission.hostfile(layout));
        List<String> stubHosts = layout.remoteHosts().stream()
                .map(host -> layout.siteOf(host).address())
                .toList();
        var here = new StepPlan.NodePlan(
                layout.self().id(),
                launcher(launcher, hosts, stub),
                Map.of(),
                new StepOrder.Setup(
                        first.local() ? ranks(first) : List.of(),
                        pmiJob,
                        stubHosts,
                        layout.launch().spawns(),
                        layout.isSandboxed() ? submission.hostfile(layout) : null,
                        false,
                        addresses(first.local() ? first : Host.own(layout.self(), layout.hosts())),
                        gpusPerRank()));
        return new StepPlan(
                layout,
                new StepPlan.ByLauncher(Objects.requireNonNull(inspection.mpi()), stub),
                Stream.concat(Stream.of(here), layout.remoteHosts().stream().map(host -> daemon(launcher, host)))
                        .toList(),
                observing);
    }

    /** LD_PRELOAD cannot hold a space or a colon, which the path of the cache may have. */
    private void linkPreloads(Path directory) throws IOException {
        for (Map.Entry<String, Path> library : bundles.preloads().files().entrySet())
            Files.createSymbolicLink(directory.resolve(library.getKey()), library.getValue());
    }

    private StepOrder.Setup setup(Host host) {
        return new StepOrder.Setup(
                ranks(host),
                pmiJob,
                List.of(),
                layout.launch().spawns(),
                null,
                request.startsStepsFromWorker(),
                addresses(host),
                gpusPerRank());
    }

    /** Without a sandbox they take a library, which a program of another width could not load. */
    private Map<String, String> addresses(Host host) {
        boolean isConfined = !layout.runsAsUser(host) && host.runner().sandbox();
        if (!isConfined
                && !inspection
                        .arch()
                        .map(host.runner().machine().arch()::equals)
                        .orElse(true)) return Map.of();
        Map<String, String> addresses = meeting.addresses(host, request.role() != JobRequest.Role.PROGRAMS);
        if (request.spec().launch().isInScript() && !host.local())
            meeting.ofSubmitter().forEach(addresses::putIfAbsent);
        return addresses;
    }

    /** As under Slurm, only the tasks of {@code srun --gpus-per-task} are bound to theirs. */
    private int gpusPerRank() {
        return request.spec().launch().isSlurmStep()
                ? request.spec().size().resources().perRank().gpus()
                : 0;
    }

    /** The user's {@code mpiexec}. Its temporary files go to the job's directory. */
    private JobCommand launcher(Launcher launcher, Path hostfile, String stub) {
        Word temp = Word.inJob(layout.isSandboxed() ? Sandbox.MPI_TEMP : ".");
        EnvironmentEdits settings = new EnvironmentEdits()
                .set(
                        "PATH",
                        Objects.requireNonNull(inspection.mpi()).launcher().getParent() + ":" + Commands.SYSTEM_PATH)
                .edit(ProcessSpec.Edit.SET, "TMPDIR", temp)
                .edit(ProcessSpec.Edit.SET, "HOME", temp)
                // Open MPI words its command line for this shell, and complains if it knows none.
                .set("SHELL", "/bin/bash");

        if (!inspection.libraryPath().isEmpty()) settings.set(LIBRARY_PATH, inspection.libraryPath());
        // Open MPI closes every descriptor up to its limit, one by one, for each host. The JVM has raised that limit as
        // far as it goes, which is half a million under systemd.
        int users = layout.hosts().size()
                + layout.hosts().get(0).ranks()
                + layout.hosts().get(0).spare();
        var fewFiles = new ProcessSpec.Limit(
                ProcessSpec.Resource.OPEN_FILES, SPARE_FILES + FILES_PER_HOST_OR_RANK * users, false);
        List<String> words = launcher.command(layout.launch(), RawPaths.text(hostfile), stub);
        return withMpiSettings(launcher, layout.launch().origin(), Word.all(words), settings, List.of(fewFiles));
    }

    private StepPlan.NodePlan daemon(Launcher launcher, Host host) {
        EnvironmentEdits settings = new EnvironmentEdits();
        Function<String, List<Word>> programOfMpi;
        if (bundles.softwareOn(layout.self(), host).isPresent()) {
            if (!inspection.libraryPath().isEmpty()) settings.set(LIBRARY_PATH, inspection.libraryPath());
            Path daemon = Objects.requireNonNull(inspection.mpi()).daemon();
            programOfMpi = name -> List.of(Word.of(RawPaths.text(daemon.resolveSibling(name))));
        } else {
            List<Word> libraries = relocate(settings, host, List.of());
            programOfMpi = name ->
                    loaded(host, inspection.daemonArch(), libraries, Word.inJob(JobFiles.RUNTIME + "/bin/" + name));
        }

        List<String> names = launcher.programsOnHosts();
        return new StepPlan.NodePlan(
                host.runner().id(),
                withMpiSettings(launcher, layout.siteOf(host), programOfMpi.apply(names.get(0)), settings, List.of()),
                names.stream().collect(Collectors.toMap(name -> name, programOfMpi)),
                setup(host));
    }

    /** In place of a daemon, for ranks that have no MPI or are served PMI. */
    private JobCommand direct(Host host) {
        return JobCommand.daemon(
                Word.all(JobProcesses.directCommand(host.firstRank(), host.ranks())), List.of(), List.of(), List.of());
    }

    private JobCommand withMpiSettings(
            Launcher launcher,
            Launch.Site site,
            List<Word> words,
            EnvironmentEdits own,
            List<ProcessSpec.Limit> limits) {
        EnvironmentEdits first = new EnvironmentEdits()
                .set(request.spec().image().map(Image::environment).orElse(Map.of()))
                .set(submission.environment().mpiSettings());
        Map<String, String> inFiles = new TreeMap<>(settingsInFiles);
        // Ranks inherit their daemon's variables, which would then hide potluck's settings for them.
        inFiles.keySet().removeAll(launcher.oneDirectorySettings(true).keySet());
        inFiles.keySet().removeAll(launcher.rankSettings(layout.launch(), site).keySet());
        addDefaults(first, launcher.daemonSettings(layout.launch(), site), inFiles);
        first.defaults(layout.launch().spawns() ? launcher.spawnSettings() : Map.of());
        List<JobCommand.Setting> all =
                Stream.concat(first.list().stream(), own.list().stream()).toList();
        return JobCommand.daemon(words, all, launcher.portVariables(site), limits);
    }

    /** The user's variables hold, then potluck's {@code own} settings, then those in files. But potluck chooses the interfaces. */
    private void addDefaults(EnvironmentEdits settings, Map<String, String> own, Map<String, String> inFiles) {
        List<String> overruled =
                submission.launcher().isPresent() ? InterfaceSettings.overruledIn(layout.launch()) : List.of();
        Map<String, String> rest = new TreeMap<>(inFiles);
        overruled.forEach(rest::remove);
        // The user's own list of files has been read already.
        Optional.ofNullable(rest.get(McaParameters.FILES)).ifPresent(none -> settings.set(McaParameters.FILES, none));
        settings.unset(overruled.toArray(String[]::new)).defaults(own).defaults(rest);
    }

    /** One group for each program on each node that lends slots there, and one for what they may spawn. */
    private List<StepOrder.Ranks> ranks(Host host) {
        List<StepOrder.Ranks> groups = new ArrayList<>();
        List<RankProgram> programs = submission.programs();
        int first = host.firstRank();
        for (Host.Part part : host.parts()) {
            for (RankProgram program : programs) {
                int from = Math.max(first, program.first());
                int count = Math.min(first + part.ranks(), program.end()) - from;
                if (count > 0)
                    groups.add(new StepOrder.Ranks(
                            from,
                            count,
                            rank(host, part.node(), program),
                            request.spec().streams().readers() == JobSpec.Readers.EVERY_RANK));
            }
            first += part.ranks();
        }
        if (layout.launch().spawns())
            groups.add(new StepOrder.Ranks(
                    StepOrder.Ranks.SPAWNED,
                    Math.min(Quantities.MAX_SLOTS, host.spare() + SPAWNS_BEYOND_SLOTS),
                    rank(host, host.runner(), programs.get(0)),
                    false));
        return groups;
    }

    private JobCommand rank(Host host, NodeInfo lender, RankProgram program) {
        return layout.runsAsUser(host) ? localRank(host, lender, program) : remoteRank(host, lender, program);
    }

    private Path directory() {
        return request.spec().files().isSharedDirectory()
                ? workspace.localDirectory()
                : request.origin().directory();
    }

    /** Whether that worker has the user's files at their own paths. */
    private boolean isInPlace(Host host) {
        return submission.showsFiles(host.runner())
                && (request.spec().files().isLive()
                        || host.runner().workspaceObstacle().isEmpty());
    }

    private JobCommand localRank(Host host, NodeInfo lender, RankProgram ranks) {
        EnvironmentEdits settings = new EnvironmentEdits()
                .unset("TMPDIR", "HOME", LIBRARY_PATH)
                .set(submission.environment().local());
        if (!inspection.libraryPath().isEmpty()) settings.set(LIBRARY_PATH, inspection.libraryPath());
        Path directory = directory();
        addCommon(settings, host, lender, ranks, Word.of(RawPaths.text(directory)));
        Program program = ranks.program();
        String word = directory.equals(request.origin().directory()) ? program.word() : RawPaths.text(program.file());
        var allFiles = new ProcessSpec.Limit(ProcessSpec.Resource.OPEN_FILES, ProcessSpec.Limit.UNLIMITED, false);
        return new JobCommand(
                withArguments(List.of(Word.of(word)), ranks, Word::of),
                settings.list(),
                List.of(),
                Word.of(RawPaths.text(directory)),
                umask(),
                List.of(stackLimit(), coreLimit(), allFiles),
                false);
    }

    private JobCommand remoteRank(Host host, NodeInfo lender, RankProgram ranks) {
        Optional<JobSoftware> software = bundles.softwareOn(layout.self(), host);
        boolean isInPlace = isInPlace(host);
        Word directory = isInPlace ? Word.of(RawPaths.text(directory())) : Word.inJob(JobFiles.WORK);
        EnvironmentEdits settings = new EnvironmentEdits()
                .set("PYTHONDONTWRITEBYTECODE", "1")
                .unset(LIBRARY_PATH)
                .set(software.map(JobSoftware::variables).orElse(Map.of()))
                .set(submission.environment().passed());
        if (isInPlace && host.runner().sandbox())
            Optional.ofNullable(submission.environment().local().get("HOME"))
                    .ifPresent(home -> settings.set("HOME", home));
        addCommon(settings, host, lender, ranks, directory);
        if (software.isPresent() && !inspection.libraryPath().isEmpty())
            settings.set(LIBRARY_PATH, inspection.libraryPath());
        List<Word> program = software.isPresent()
                ? List.of(otherKindOf(host)
                        .map(other -> other.programs().get(ranks.program().word()))
                        .map(Word::of)
                        .orElseGet(() -> withSoftware(software.get(), ranks, settings)))
                : withCopies(host, ranks, settings);
        Function<String, Word> asWord =
                isInPlace && host.runner().sandbox() ? Word::of : submission.files()::remoteWord;
        String script = Optional.ofNullable(request.script())
                .filter(file -> !file.startsWith(request.root()))
                .map(RawPaths::text)
                .orElse(null);
        return new JobCommand(
                withArguments(
                        program,
                        ranks,
                        word -> word.equals(script)
                                ? Word.inJob(JobFiles.PROGRAM + "/" + JobFiles.SCRIPT)
                                : asWord.apply(word)),
                settings.list(),
                List.of(),
                directory,
                umask(),
                List.of(stackLimit(), coreLimit()),
                !host.local() && !layout.sharesCores(host));
    }

    private Optional<OtherKind> otherKindOf(Host host) {
        return request.spec()
                .otherKind()
                .filter(other -> other.isFor(host.runner().machine().arch()));
    }

    /** Gives the program for a worker that sees this machine's software, and adds its settings. */
    private Word withSoftware(JobSoftware software, RankProgram ranks, EnvironmentEdits settings) {
        Program program = ranks.program();
        boolean isShown = software.showsProgram() || !ranks.isFirst();
        if (!request.spec().files().isCopies())
            return Word.of(request.spec().files().isSharedDirectory() ? RawPaths.text(program.file()) : program.word());
        // A copy of a program cannot find the libraries that lie beside the original.
        inspection.binaries().entrySet().stream()
                .filter(each -> !(isShown && each.getKey().equals(program.file())))
                .flatMap(each -> each.getValue().found().values().stream())
                .filter(library -> !software.trees().isInSystem(library)
                        && !library.getName(0).toString().startsWith("lib"))
                .map(library -> RawPaths.text(library.normalize().resolveSibling("")))
                .distinct()
                .forEach(folder -> settings.edit(ProcessSpec.Edit.APPEND, LIBRARY_PATH, Word.of(folder)));
        return isShown
                ? Word.of(RawPaths.text(program.file().normalize()))
                : Word.inJob(submission.files().placeOf(program));
    }

    /** The same for a worker that gets copies of the program, its libraries and the MPI. */
    private List<Word> withCopies(Host host, RankProgram ranks, EnvironmentEdits settings) {
        List<Word> libraries = new ArrayList<>(relocate(settings, host, List.of(JobFiles.PROGRAM + "/lib")));
        // The copy that travels serves a node that has none of its own.
        if (ranks.program().isInstalledScript())
            settings.edit(
                    ProcessSpec.Edit.APPEND,
                    "PATH",
                    Word.inJob(RawPaths.text(RawPaths.of(submission.files().placeOf(ranks.program()))
                            .resolveSibling(""))));
        Optional.ofNullable(submission.environment().passed().get(LIBRARY_PATH))
                .map(Word::of)
                .ifPresent(libraries::add);
        return remoteProgram(host, ranks, libraries);
    }

    private int umask() {
        // In a shared directory, ranks of different users must be able to write each other's files.
        return request.spec().files().isSharedDirectory() ? 0 : request.origin().umask();
    }

    private ProcessSpec.Limit stackLimit() {
        return new ProcessSpec.Limit(
                ProcessSpec.Resource.STACK_BYTES, request.origin().stackBytes(), false);
    }

    private ProcessSpec.Limit coreLimit() {
        return new ProcessSpec.Limit(
                ProcessSpec.Resource.CORE_BYTES, request.origin().coreBytes(), false);
    }

    private List<Word> remoteProgram(Host host, RankProgram ranks, List<Word> libraries) {
        Program program = ranks.program();
        if (program.isInterpreter()) return List.of(Word.of(ranks.interpreter().orElseThrow()));
        if (program.isInstalledScript())
            return List.of(Word.of(RawPaths.text(program.file().getFileName())));
        Word file = Word.inJob(submission.files().placeOf(program));
        Path interpreter = program.interpreter();
        // A script's first line may lead into the submitter's home, as with a virtual environment.
        if (interpreter != null)
            return Scripts.isSystems(interpreter)
                    ? List.of(file)
                    : List.of(Word.of(ranks.interpreter().orElseThrow()), file);
        boolean dynamic = inspection
                .binaries()
                .getOrDefault(program.file(), Libraries.NONE)
                .libc()
                .containsKey(Libraries.LOADER);
        return dynamic ? loaded(host, inspection.arch(), libraries, file) : List.of(file);
    }

    private static List<Word> withArguments(List<Word> program, RankProgram ranks, Function<String, Word> asWord) {
        return Stream.concat(program.stream(), ranks.arguments().stream().map(asWord))
                .toList();
    }

    private void addCommon(EnvironmentEdits settings, Host host, NodeInfo lender, RankProgram ranks, Word directory) {
        JobSpec spec = request.spec();
        if (layout.hosts().size() > 1
                && layout.remoteHosts().stream().allMatch(each -> submission.showsFiles(each.runner())))
            submission
                    .launcher()
                    .ifPresent(launcher -> settings.defaults(
                            launcher.oneDirectorySettings(!spec.files().isSharedDirectory())));
        settings.set(ranks.variables());
        if (pmiJob != 0) addPmi(settings, host);
        meeting.addInterface(settings, layout, host);
        // As torchrun does, since each rank would otherwise take every core.
        if (submission.needsPeers()
                && layout.launch().ranks() > 1
                && spec.launch().isOfRun()) settings.defaults(Map.of("OMP_NUM_THREADS", "1"));
        if ((layout.launch().ranks() > 1 || (submission.needsPeers() && request.role() == JobRequest.Role.PROGRAMS))
                && spec.launch().isOfRun())
            meeting.addRanks(
                    settings,
                    layout,
                    host,
                    Stream.of(submission.environment().local(), ranks.variables())
                            .flatMap(each -> each.keySet().stream())
                            .collect(Collectors.toSet()));
        addDefaults(
                settings,
                submission
                        .launcher()
                        .map(launcher -> launcher.rankSettings(layout.launch(), layout.siteOf(host)))
                        .orElseGet(() -> Launcher.plainRankSettings(layout.launch())),
                settingsInFiles);
        submission
                .launcher()
                .ifPresent(launcher -> launcher.identity(ranks.program().word(), ranks.arguments(), directory)
                        .forEach((name, value) -> settings.edit(ProcessSpec.Edit.SET, name, value)));
        settings.edit(ProcessSpec.Edit.SET, "PWD", directory)
                .set("POTLUCK_JOB", request.id().value())
                .set("POTLUCK_SIZE", Integer.toString(layout.launch().ranks()))
                .set("POTLUCK_NODE", lender.name());
        // UCX would give up a connection after half a minute of silence.
        if (spec.times().patienceMillis() > 0 && submission.launcher().isPresent())
            settings.defaults(Map.of("UCX_TCP_KEEPIDLE", "inf", "UCX_KEEPALIVE_INTERVAL", "inf"));
        if (request.origin().terminal()) settings.defaults(Map.of("PYTHONUNBUFFERED", "1"));
        if (spec.otherKind().isPresent())
            settings.set(
                    MixGuard.KINDS_VARIABLE,
                    layout.hosts().stream()
                            .map(each -> (otherKindOf(each).isPresent() ? "1" : "0").repeat(each.ranks()))
                            .collect(Collectors.joining()));
        for (String library : otherKindOf(host).isPresent()
                ? bundles.preloads().namesForOtherKind()
                : bundles.preloads().names(canLoadObserver(host, ranks.program())))
            settings.edit(ProcessSpec.Edit.APPEND, "LD_PRELOAD", ownLibrary(host, library));
        if (spec.streams().pty()) settings.set("POTLUCK_PTY", "1");
        if (spec.launch().profile()) settings.set("POTLUCK_PROFILE", "1");
        if (spec.launch().check()) settings.set("POTLUCK_CHECK", "1");
        if (spec.launch().trace() != null) settings.set("POTLUCK_TRACE", "1");
        if (variables.stream().anyMatch(variable -> variable.name().equals("SLURM_JOB_ID")))
            settings.set("SLURMD_NODENAME", lender.name())
                    .set("SLURM_NODEID", Integer.toString(layout.hosts().indexOf(host)))
                    .edit(ProcessSpec.Edit.RANK, "SLURM_PROCID", Word.of("0"))
                    .edit(ProcessSpec.Edit.RANK, "SLURM_LOCALID", Word.of(Integer.toString(host.firstRank())));
        variables.forEach(variable -> settings.edit(variable.edit(), variable.name(), Word.of(variable.value())));
    }

    private void addPmi(EnvironmentEdits settings, Host host) {
        Launch.Site site = layout.siteOf(host);
        Word first = Word.of(Integer.toString(host.firstRank()));
        settings.defaults(PmiLaunch.rankDefaults(site))
                .set(PmiLaunch.rankSettings(layout.launch(), site, pmiJob))
                .edit(ProcessSpec.Edit.SET, PmiLaunch.LIBRARY_VARIABLE, ownLibrary(host, PmiLaunch.LIBRARY))
                .edit(ProcessSpec.Edit.RANK, "OMPI_COMM_WORLD_RANK", Word.of("0"))
                .edit(ProcessSpec.Edit.RANK, "OMPI_COMM_WORLD_LOCAL_RANK", first)
                .edit(ProcessSpec.Edit.RANK, "OMPI_COMM_WORLD_NODE_RANK", first);
        Word temp = Word.inJob(layout.runsAsUser(host) ? "." : Sandbox.MPI_TEMP);
        settings.edit(ProcessSpec.Edit.SET, "OMPI_FILE_LOCATION", temp)
                .edit(ProcessSpec.Edit.SET, "OMPI_MCA_orte_tmpdir_base", temp);
    }

    private Word ownLibrary(Host host, String name) {
        return Word.inJob(layout.runsAsUser(host) ? name : JobFiles.PROGRAM + "/" + name);
    }

    /** It is built for this machine's C library. A worker's own shell, with another, would complain of it. */
    private boolean canLoadObserver(Host host, Program program) {
        return bundles.softwareOn(layout.self(), host).isPresent()
                || !JobBundles.needsLoader(layout.self(), host, inspection.arch())
                || inspection
                        .binaries()
                        .getOrDefault(program.file(), Libraries.NONE)
                        .mpiName()
                        .isPresent();
    }

    /** Points a worker's processes at the libraries and the MPI that came with the job. Gives the libraries' folders. */
    private List<Word> relocate(EnvironmentEdits settings, Host host, List<String> libraryFolders) {
        List<String> folders = new ArrayList<>(libraryFolders);
        bundles.runtime().ifPresent(runtime -> {
            runtime.variables()
                    .forEach((name, path) ->
                            settings.edit(ProcessSpec.Edit.SET, name, Word.inJob(JobFiles.RUNTIME + "/" + path)));
            folders.add(JobFiles.RUNTIME + "/lib");
            if (host.runner().rdma().isEmpty()) folders.add(JobFiles.RUNTIME + "/" + MpiRuntime.RDMA_DIRECTORY);
        });
        List<Word> words = folders.stream().map(Word::inJob).toList();
        if (!words.isEmpty()) settings.edit(ProcessSpec.Edit.PREPEND, LIBRARY_PATH, Word.list(words));
        return words;
    }

    /** The submitter's C library stays out of {@code LD_LIBRARY_PATH}, where it would break the worker's own programs. */
    private List<Word> loaded(Host host, Optional<String> arch, List<Word> libraries, Word file) {
        if (!JobBundles.needsLoader(layout.self(), host, arch)) return List.of(file);
        String folder = JobFiles.LIBC + "/" + arch.orElseThrow();
        Word path = Word.list(
                Stream.concat(Stream.of(Word.inJob(folder)), libraries.stream()).toList());
        return List.of(Word.inJob(folder + "/" + Libraries.LOADER), Word.of("--library-path"), path, file);
    }
}
