package potluck.agent.job;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.agent.mpi.FinalizeShim;
import potluck.agent.mpi.Inspection;
import potluck.agent.mpi.Installation;
import potluck.agent.mpi.Launcher;
import potluck.agent.mpi.Libraries;
import potluck.agent.mpi.MpiRuntime;
import potluck.agent.mpi.Program;
import potluck.agent.mpi.Scripts;
import potluck.agent.mpi.Shell;
import potluck.agent.process.Cell;
import potluck.agent.worker.JobWire;
import potluck.core.ExitStatus;
import potluck.core.Text;
import potluck.platform.host.Commands;
import potluck.platform.host.Processes;

/** The shell scripts that start a launcher's daemons and the ranks. The submitter writes them for every host. */
final class LaunchScripts {
    // Where the kernel shares the processors out by session, a process's own niceness counts only within it. It lets
    // users lower one session every 100 ms, so this keeps trying, apart from the rank.
    private static final String LOWER_SESSION =
            "[ ! -e /proc/self/autogroup ] || (for i in $(seq 100); do echo 15 >/proc/self/autogroup && break; sleep 0.1; done >/dev/null 2>&1 &)";

    private static final long SPARE_FILES = 256;
    private static final long FILES_PER_HOST_OR_RANK = 12;

    private final Submission submission;
    private final Layout layout;
    private final JobBundles shipment;
    private final Inspection inspection;
    private final Job job;

    LaunchScripts(Submission submission, Layout layout, JobBundles shipment) {
        this.submission = submission;
        this.layout = layout;
        this.shipment = shipment;
        this.inspection = submission.inspection();
        this.job = submission.job();
    }

    /** A shell word for a path under a worker's root of the job. */
    static String underRoot(String path) {
        return "\"$" + JobWire.ROOT_VARIABLE + "\"/" + Text.shellWord(path);
    }

    /** The environment of the launcher, whose temporary files go to {@code temp}. */
    Map<String, String> launcherEnvironment(Path temp, int port) {
        Map<String, String> environment = new TreeMap<>(submission
                .launcher()
                .daemonSettings(layout.launch(), layout.launch().origin()));
        environment.replaceAll((name, value) -> value.equals(Launcher.FREE_PORT) ? Integer.toString(port) : value);
        environment.putAll(submission.environment().mpiSettings());
        Installation mpi = inspection.mpi();
        environment.put("PATH", (mpi == null ? "" : mpi.launcher().getParent() + ":") + Commands.SYSTEM_PATH);
        // The user's own parameter files are there.
        environment.put("HOME", submission.environment().local().getOrDefault("HOME", temp.toString()));
        environment.put("TMPDIR", temp.toString());
        if (!inspection.libraryPath().isEmpty()) environment.put("LD_LIBRARY_PATH", inspection.libraryPath());
        return environment;
    }

    /**
     * Open MPI closes every descriptor up to its limit, one by one, for each host. The JVM has raised that limit as
     * far as it goes, which is half a million under systemd.
     */
    List<String> withFewFiles(List<String> launcher) {
        int users = layout.hosts().size() + layout.hosts().get(0).ranks();
        long limit = Math.min(Processes.OPEN_FILE_LIMIT, SPARE_FILES + FILES_PER_HOST_OR_RANK * users);
        return Stream.concat(Stream.of("prlimit", "--nofile=" + limit + ":", "--"), launcher.stream())
                .toList();
    }

    /** {@code line} is what the launcher would have given ssh. */
    String daemon(Host host, String line, String stub) {
        Shell shell = new Shell();
        submission
                .launcher()
                .daemonSettings(layout.launch(), layout.siteOf(host))
                .forEach((name, value) -> shell.line("export " + name + "="
                        + (value.equals(Launcher.FREE_PORT) ? "$" + JobWire.PORT_VARIABLE : Text.shellWord(value))));
        shell.export(submission.environment().mpiSettings());
        relocate(shell, host, List.of());
        Installation mpi = inspection.mpi();
        String runDaemon = mpi == null
                ? ""
                : loader(host, inspection.daemonArch())
                        + underRoot(JobFiles.RUNTIME + "/bin/" + mpi.daemon().getFileName());
        return shell.line(submission.launcher().remoteCommand(line, runDaemon, stub))
                .toString();
    }

    String localRank(Host host, Path workDirectory) {
        Shell shell = new Shell()
                .line("unset TMPDIR HOME LD_LIBRARY_PATH")
                .line("ulimit -S -n " + Processes.OPEN_FILE_LIMIT)
                .export(submission.environment().local());
        if (!inspection.libraryPath().isEmpty()) shell.export(Map.of("LD_LIBRARY_PATH", inspection.libraryPath()));
        common(shell, host, "\"$" + Cell.DIRECTORY_VARIABLE + "\"/" + FinalizeShim.NAME);
        shell.line("cd " + Text.shellWord(workDirectory.toString()) + " || exit " + ExitStatus.CANNOT);
        Program program = inspection.program();
        String word = workDirectory.equals(job.invocation.directory())
                ? program.word()
                : program.file().toString();
        return shell.line("exec " + Text.shellWord(word.startsWith("-") ? "./" + word : word)
                        + arguments(Text::shellWord))
                .toString();
    }

    String remoteRank(Host host) {
        Shell shell = new Shell()
                .export(Map.of("PYTHONDONTWRITEBYTECODE", "1"))
                .line("unset LD_LIBRARY_PATH")
                .export(submission.environment().passed());
        common(shell, host, underRoot(JobFiles.PROGRAM + "/" + FinalizeShim.NAME));
        relocate(shell, host, List.of(JobFiles.PROGRAM + "/lib"));
        if (!layout.sharesCores(host)) shell.line(LOWER_SESSION);
        shell.line("cd " + underRoot(JobFiles.WORK) + " || exit " + ExitStatus.CANNOT);
        return shell.line("exec " + remoteProgram(host) + arguments(submission.cargo()::remoteWord))
                .toString();
    }

    private String remoteProgram(Host host) {
        Program program = inspection.program();
        if (program.isInterpreter())
            return Text.shellWord(submission.interpreter().orElseThrow());
        String file = underRoot(submission.cargo().programPlace());
        Path interpreter = program.interpreter();
        // A script's first line may lead into the submitter's home, as with a virtual environment.
        if (interpreter != null)
            return Scripts.isSystems(interpreter)
                    ? file
                    : Text.shellWord(submission.interpreter().orElseThrow()) + " " + file;
        boolean dynamic = inspection
                .binaries()
                .getOrDefault(program.file(), Libraries.NONE)
                .libc()
                .containsKey(Libraries.LOADER);
        return (dynamic ? loader(host, inspection.arch()) : "") + file;
    }

    private String arguments(UnaryOperator<String> quote) {
        return job.options.command.stream()
                .skip(1)
                .map(argument -> " " + quote.apply(argument))
                .collect(Collectors.joining());
    }

    private void common(Shell shell, Host host, String shim) {
        shell.exportDefaults(submission.launcher().rankSettings(layout.launch(), layout.siteOf(host)));
        shell.export(Map.of(
                "POTLUCK_JOB",
                job.id.value(),
                "POTLUCK_SIZE",
                Integer.toString(layout.launch().ranks())));
        if (job.invocation.terminal()) shell.exportDefaults(Map.of("PYTHONUNBUFFERED", "1"));
        shell.export(Map.of("POTLUCK_NODE", host.nodeOf(host.firstRank()).name()));
        int first = host.firstRank();
        for (Host.Part part : host.parts()) {
            if (first > host.firstRank())
                shell.line("[ \"$POTLUCK_RANK\" -lt " + first + " ] || POTLUCK_NODE="
                        + Text.shellWord(part.node().name()));
            first += part.ranks();
        }
        if (shipment.shim().isPresent()) shell.line("export LD_PRELOAD=\"${LD_PRELOAD:+$LD_PRELOAD:}\"" + shim);
        // Open MPI's lock file for shared file pointers can be written only by rank 0's user, and the rest would hang.
        if (job.options.sharedDir) shell.exportDefaults(Map.of("OMPI_MCA_sharedfp", "^lockedfile"));
        // In a shared directory, ranks of other users must be able to write each other's files.
        shell.line("umask " + (job.options.sharedDir ? "0" : job.invocation.umask()))
                .line("ulimit -S -s " + job.invocation.stackLimit() + " 2>/dev/null");
    }

    /** Points a worker's processes at the libraries and the MPI that came with the job. */
    private void relocate(Shell shell, Host host, List<String> libraryFolders) {
        List<String> folders = new ArrayList<>(libraryFolders);
        shipment.runtime().ifPresent(runtime -> {
            runtime.variables()
                    .forEach((name, path) ->
                            shell.line("export " + name + "=" + underRoot(JobFiles.RUNTIME + "/" + path)));
            folders.add(JobFiles.RUNTIME + "/lib");
            if (host.runner().rdma().isEmpty()) folders.add(JobFiles.RUNTIME + "/" + MpiRuntime.RDMA_DIRECTORY);
        });
        if (folders.isEmpty()) return;
        shell.line("export LD_LIBRARY_PATH="
                + folders.stream().map(LaunchScripts::underRoot).collect(Collectors.joining(":"))
                + "\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"");
    }

    /** The C library stays out of {@code LD_LIBRARY_PATH}, where it would break the worker's own shell. */
    private String loader(Host host, Optional<String> arch) {
        if (!JobBundles.needsLoader(layout.self(), host, arch)) return "";
        String folder = JobFiles.LIBC + "/" + arch.orElseThrow();
        return underRoot(folder + "/" + Libraries.LOADER) + " --library-path " + underRoot(folder)
                + ":\"$LD_LIBRARY_PATH\" ";
    }
}
