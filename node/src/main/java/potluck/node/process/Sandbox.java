package potluck.node.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.RawText;
import potluck.core.Text;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.ProcessSpec.Confinement;
import potluck.protocol.process.ProcessSpec.FilterInstruction;

/**
 * Confines other people's jobs with bubblewrap. A job sees the system's programs, its own files and its own
 * processes, and can write only to its scratch space. It shares the machine's network, unless it is given one of its own.
 */
public final class Sandbox {
    /** Where a job finds its directories. */
    public static final String ROOT = "/potluck";

    /** Where a job sees the directory that {@link Supervisors#newDirectory} gave. */
    public static final String JOB_DIRECTORY = ROOT + "/job";

    /** Beneath {@link #ROOT} on a worker: where the MPI keeps its own files. */
    public static final String MPI_TEMP = "mpi";

    private static final Logger LOG = LoggerFactory.getLogger(Sandbox.class);

    private static final List<String> SYSTEM =
            List.of("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/opt");

    // Root's agent could read all of /etc, secrets included, so its jobs get only these.
    private static final List<String> HARMLESS_IN_ETC = List.of(
            "alternatives",
            "group",
            "hosts",
            "ld.so.cache",
            "libibverbs.d",
            "localtime",
            "nsswitch.conf",
            "passwd",
            "protocols",
            "services");

    // What makes a machine itself, so a job has this machine's even when all its software is the submitter's.
    public static final List<String> OWN_IN_ETC =
            List.of("group", "hostname", "hosts", "nsswitch.conf", "passwd", "resolv.conf");
    // The native program under each of its names, with the job's socket beside it.
    public static final String NATIVE = ROOT + "/native";

    /** A directory of the job, and its name under {@link #ROOT}. */
    public record Mount(String name, Path directory, boolean writable) {}

    /** A directory or file of this machine, and where the job sees it. */
    public record Bind(Path source, String place, boolean writable) {}

    /**
     * What a job sees outside {@link #ROOT}.
     *
     *
     * @param binds made in this order
     * @param links made after them, with where they lead
     * @param hasOwnSystem whether the binds take the place of this machine's system
     */
    public record View(List<Bind> binds, Map<String, String> links, boolean hasOwnSystem) {}

    /** What a kernel may lack, and still make a sandbox. */
    private record Guards(boolean filtersCalls, boolean scopesSockets) {
        static final Guards NONE = new Guards(false, false);
        static final List<Guards> BEST_FIRST =
                List.of(new Guards(true, true), new Guards(true, false), new Guards(false, true), NONE);
    }

    private final List<FilterInstruction> filter = SystemCallFilter.forThisMachine();
    private final List<String> base = new ArrayList<>();
    private final List<String> system = new ArrayList<>();
    private final Guards guards;
    private final @Nullable Failure problem;

    /** Tries it out. Jobs will not see {@code secrets}, even where those lie among the system's directories. */
    public Sandbox(List<Path> secrets) {
        Optional<Path> bubblewrap = Commands.find("bwrap");
        base.addAll(List.of(
                bubblewrap.map(Path::toString).orElse("bwrap"),
                "--unshare-user",
                "--unshare-pid",
                "--unshare-ipc",
                "--unshare-uts"));
        base.addAll(List.of("--unshare-cgroup-try", "--die-with-parent", "--cap-drop", "ALL"));
        SYSTEM.forEach(this::show);
        if (Home.uid() == 0) HARMLESS_IN_ETC.forEach(name -> show("/etc/" + name));
        else show("/etc");
        secrets.forEach(this::hide);
        base.addAll(
                List.of("--proc", "/proc", "--dev", "/dev", "--dev-bind-try", "/dev/infiniband", "/dev/infiniband"));
        base.addAll(List.of("--ro-bind-try", "/sys", "/sys"));
        Optional<Guards> best = bubblewrap.flatMap(found -> Guards.BEST_FIRST.stream()
                .filter(tried -> !(tried.filtersCalls() && filter.isEmpty()))
                .filter(tried -> tryOut(tried).succeeded())
                .findFirst());
        guards = best.orElse(Guards.NONE);
        problem = best.isPresent()
                ? null
                : bubblewrap.isEmpty() ? missing() : refused(tryOut(Guards.NONE).output());
        if (problem == null && !guards.filtersCalls())
            LOG.warn("the sandbox has no system-call filter on this machine");
    }

    private void show(String name) {
        Path path = Path.of(name);
        try {
            if (Files.isSymbolicLink(path) && path.getNameCount() == 1)
                system.addAll(List.of("--symlink", Files.readSymbolicLink(path).toString(), name));
            else if (Files.exists(path)) system.addAll(List.of("--ro-bind", name, name));
        } catch (IOException e) {
            // It has just gone, so there is nothing to show.
        }
    }

    private void hide(Path secret) {
        try {
            Path real = secret.toRealPath();
            if (real.getNameCount() > 1
                    && Stream.concat(SYSTEM.stream(), Stream.of("/etc")).anyMatch(real::startsWith)) {
                system.addAll(List.of("--tmpfs", real.toString(), "--remount-ro", real.toString()));
            }
        } catch (IOException e) {
            // What does not exist needs no hiding.
        }
    }

    private static Failure missing() {
        return Failure.cannot(
                "no sandbox can be made on this machine",
                "bubblewrap is not installed",
                "install it (sudo apt install bubblewrap), then run `potluck stop` and `potluck start`");
    }

    private Commands.Result tryOut(Guards tried) {
        Path program = NativeProgram.installedFile();
        ProcessSpec nothing = ProcessSpec.of(JobProcesses.directCommand(0, 0)).build();
        return NativeProgram.tryOut(program, confine(nothing, system, program, tried, false));
    }

    /** Whether only a program with an AppArmor profile may make a user namespace. */
    public static boolean needsAppArmorProfile() {
        return SystemFiles.read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
                .equals("1");
    }

    static Failure refused(String complaint) {
        boolean appArmor = needsAppArmorProfile();
        return Failure.cannot(
                "no sandbox can be made on this machine",
                (appArmor
                                ? "AppArmor restricts user namespaces, as on Ubuntu 24.04: "
                                : "the kernel does not let this user make namespaces: ")
                        + complaint,
                appArmor
                        ? "run `sudo "
                                + Text.shellWord(Home.installation()
                                        .resolve("libexec/allow-namespaces")
                                        .toString()) + "`, then `potluck stop` and `potluck start`"
                        : "as root, set the sysctls user.max_user_namespaces above 0 and, if it exists, kernel.unprivileged_userns_clone to 1; then run `potluck stop` and `potluck start`");
    }

    /** Whether jobs see {@code directory}. */
    public static boolean shows(Path directory) {
        return SYSTEM.stream().anyMatch(directory::startsWith);
    }

    /** For a job with its own system: the paths in that, without the first slash, that must be links to these files. */
    public static Map<String, String> linksToOwnFiles() {
        return OWN_IN_ETC.stream().collect(Collectors.toMap(name -> "etc/" + name, name -> ROOT + "/etc/" + name));
    }

    /** Why there can be no sandbox here. */
    public Optional<Failure> problem() {
        return Optional.ofNullable(problem);
    }

    /** Whether the kernel keeps jobs from abstract sockets, such as that of an X server. */
    public boolean closesAbstractSockets() {
        return guards.scopesSockets();
    }

    /**
     * What to start so that {@code inner} runs inside. Its priority, processors and control group hold for the whole
     * sandbox. Its limits begin inside, where that on processes counts only the job's own.
     */
    public ProcessSpec wrap(
            ProcessSpec inner, List<Mount> mounts, View view, JobIdentity identity, Path jobDirectory, JobGpus gpus)
            throws IOException {
        return wrap(inner, mounts, view, identity, jobDirectory, gpus, false);
    }

    /** A process that {@code keepsTerminal} stays in its session, provided that the filter keeps it from typing there. */
    public ProcessSpec wrap(
            ProcessSpec inner,
            List<Mount> mounts,
            View view,
            JobIdentity identity,
            Path jobDirectory,
            JobGpus gpus,
            boolean keepsTerminal)
            throws IOException {
        List<String> words = new ArrayList<>(List.of(
                "--hostname", identity.hostname(), "--uid", Integer.toString(identity.uid()), "--tmpfs", "/dev/shm"));
        if (view.hasOwnSystem())
            OWN_IN_ETC.forEach(name -> words.addAll(List.of("--ro-bind-try", "/etc/" + name, ROOT + "/etc/" + name)));
        else words.addAll(system);
        // Daemons for spawned processes share the step's directory.
        Path accounts = jobDirectory.resolve("passwd");
        if (Files.notExists(accounts)) Files.write(accounts, RawText.encode(identity.accounts()));
        words.addAll(List.of("--ro-bind", RawPaths.text(accounts), (view.hasOwnSystem() ? ROOT : "") + "/etc/passwd"));
        Path hosts = jobDirectory.resolve(JobHosts.HOSTS);
        if (Files.exists(hosts)
                && (view.hasOwnSystem() || Files.isRegularFile(Path.of("/etc/hosts"), LinkOption.NOFOLLOW_LINKS)))
            words.addAll(List.of("--ro-bind", RawPaths.text(hosts), (view.hasOwnSystem() ? ROOT : "") + "/etc/hosts"));
        words.addAll(gpus.sandboxWords());

        words.addAll(wordsFor(view));
        words.addAll(List.of("--ro-bind", RawPaths.text(jobDirectory), JOB_DIRECTORY));
        for (Mount mount : mounts) {
            String bind = mount.writable() ? "--bind" : "--ro-bind";
            words.addAll(List.of(bind, RawPaths.text(mount.directory()), ROOT + "/" + mount.name()));
        }
        return confine(inner, words, jobDirectory.resolve(NativeProgram.NAME), guards, keepsTerminal);
    }

    /** What to start so that an agent runs inside, with {@code view} as all its files. It outlives this process. */
    public ProcessSpec wrapDeputy(ProcessSpec inner, View view, int uid) {
        List<String> words = new ArrayList<>(
                List.of("--uid", Integer.toString(uid), "--tmpfs", "/dev/shm", "--tmpfs", ROOT + "/run"));
        for (String device : List.of("/dev/fuse", "/dev/net/tun"))
            words.addAll(List.of("--dev-bind-try", device, device));
        words.addAll(wordsFor(view));
        ProcessSpec usual = confine(inner, words, NativeProgram.installedFile(), guards, false);
        Confinement inside = Objects.requireNonNull(usual.confinement());
        return ProcessSpec.of(usual.arguments().stream()
                        .filter(word -> !word.equals("--die-with-parent"))
                        .toList())
                .niceness(usual.niceness())
                .confinement(new Confinement(
                        inside.inner(),
                        guards.filtersCalls() ? SystemCallFilter.forDeputy() : List.of(),
                        inside.scopesSockets(),
                        false))
                .build();
    }

    private static List<String> wordsFor(View view) {
        List<String> words = new ArrayList<>();
        for (Bind bind : view.binds())
            words.addAll(List.of(bind.writable() ? "--bind" : "--ro-bind", RawPaths.text(bind.source()), bind.place()));
        view.links().forEach((link, target) -> words.addAll(List.of("--symlink", target, link)));

        return words;
    }

    private ProcessSpec confine(
            ProcessSpec inner, List<String> ownWords, Path program, Guards wanted, boolean keepsTerminal) {
        List<String> words = new ArrayList<>(base);
        boolean staysInSession = keepsTerminal && wanted.filtersCalls();
        if (!staysInSession) words.add("--new-session");
        words.addAll(ownWords);
        // The installation may lie in the volunteer's home, which the job does not see.
        String programInside = NATIVE + "/" + NativeProgram.NAME;
        words.addAll(List.of("--ro-bind", RawPaths.text(program), programInside));
        for (String name : NativeProgram.RANK_NAMES)
            words.addAll(List.of("--symlink", NativeProgram.NAME, NATIVE + "/" + name));
        words.addAll(List.of("--symlink", NativeProgram.NAME, NATIVE + "/" + JobProcesses.STUB));
        for (String name : AllocationVariables.SLURM_COMMANDS)
            words.addAll(List.of(
                    "--symlink", programInside, NATIVE + "/" + AllocationVariables.SLURM_DIRECTORY + "/" + name));
        words.addAll(List.of("--symlink", JOB_DIRECTORY + "/socket", NATIVE + "/socket"));
        words.addAll(List.of("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"));
        // Bubblewrap filters its own process in the sandbox too, which the job could otherwise take over by ptrace.
        if (wanted.filtersCalls()) words.addAll(List.of("--seccomp", Integer.toString(Confinement.FILTER_DESCRIPTOR)));
        words.addAll(List.of(programInside, "apply", Integer.toString(Confinement.INNER_DESCRIPTOR)));
        ProcessSpec inside = NativeProgram.withRankNames(inner, NATIVE).toBuilder()
                .niceness(0)
                .processors(List.of())
                .controlGroup(null)
                .mounts(null)
                .network(null)
                .hostname(null)
                .build();
        return ProcessSpec.of(words)
                .niceness(inner.niceness())
                .processors(inner.processors())
                .controlGroup(inner.controlGroup())
                .mounts(inner.mounts())
                .network(inner.network())
                .confinement(new Confinement(
                        inside, wanted.filtersCalls() ? filter : List.of(), wanted.scopesSockets(), staysInSession))
                .build();
    }
}
