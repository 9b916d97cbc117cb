package potluck.agent.mpi;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;

/** The flags, hostfile and quirks of one family of {@code mpiexec}. */
public abstract class Launcher {
    /** Appears in the error of a program whose MPI is not the launcher's. */
    public static final String MISMATCH_TOKEN = "potluck_wrong_mpi";

    /** A setting's value that stands for a free port, which the node that runs the process picks. */
    public static final String FREE_PORT = "<free port>";

    Launcher() {}

    public static Launcher of(@Nullable Installation mpi) {
        if (mpi == null) return new DirectLauncher();
        return switch (mpi.family()) {
            case HYDRA -> new Hydra(mpi);
            case INTEL -> new IntelMpi(mpi);
            case OPEN_MPI_4 -> new OpenMpi4(mpi);
            case OPEN_MPI_5 -> new OpenMpi5(mpi);
        };
    }

    /** What must travel for {@code job}, or empty if it has no MPI. */
    public final Optional<MpiRuntime> runtime(Inspection job) {
        return Optional.ofNullable(job.mpi()).map(mpi -> MpiRuntime.of(mpi, job.library(), this, job.libraryPath()));
    }

    public final String hostfile(Launch launch) {
        return launch.hosts().stream().map(host -> hostfileLine(host) + "\n").collect(Collectors.joining());
    }

    String hostfileLine(Launch.Site host) {
        return host.address() + ":" + host.ranks();
    }

    /** What the launcher printed, less the warnings that mean nothing. */
    public String withoutNoise(String words) {
        return words;
    }

    void addPlugIns(MpiRuntime.Builder runtime) {}

    /** The command that starts the job, with {@code stub} in place of ssh. */
    public abstract List<String> command(Launch launch, String hostfile, String stub);

    /** Defaults for the launcher if {@code site} is the origin, and otherwise for its daemon there. */
    public Map<String, String> daemonSettings(Launch launch, Launch.Site site) {
        return Map.of();
    }

    /** Defaults for the ranks on {@code site}. */
    public Map<String, String> rankSettings(Launch launch, Launch.Site site) {
        return Map.of();
    }

    /**
     * Turns the command line that the launcher gave the stub into one for a worker.
     *
     * @param runDaemon shell words that start the daemon from the travelling runtime
     */
    public abstract String remoteCommand(String line, String runDaemon, String stub);

    /** Keeps what follows the daemon's name. Anything before it only sets paths that the worker does not have. */
    static String execDaemon(Path daemon, String line, String runDaemon, String stub) {
        Matcher name = Pattern.compile(
                        "(?:^|[\\s/\"'])" + Pattern.quote(daemon.getFileName().toString()) + "[\"']?(?=\\s)")
                .matcher(line);
        if (!name.find()) {
            throw Failure.cannot(
                            "cannot start the job on other nodes",
                            "mpiexec asked for something other than " + daemon.getFileName() + ": " + line,
                            "remove any --mpiexec-arg or setting that changes how mpiexec starts its daemons")
                    .exception();
        }
        return "exec " + runDaemon + line.substring(name.end()).replace(stub, "/bin/false");
    }
}
