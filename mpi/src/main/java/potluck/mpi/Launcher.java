package potluck.mpi;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.protocol.job.Word;

/** The flags, hostfile and quirks of one family of {@code mpiexec}. */
public abstract class Launcher {
    /** Appears in the error of a program whose MPI is not the launcher's. */
    public static final String MISMATCH_TOKEN = "potluck_wrong_mpi";

    // An MPI that finds no launcher of its own kind runs as rank 0 of 1. These make it fail instead, with the token.
    static final Map<String, String> STOP_MPICH = Map.of("PMI_PORT", MISMATCH_TOKEN);
    static final Map<String, String> STOP_OPEN_MPI_AND_PMIX =
            Map.of("OMPI_MCA_pml", MISMATCH_TOKEN, "PMIX_MCA_bfrops", MISMATCH_TOKEN);

    /** Each daemon would otherwise list the machine's PCI devices and graphics cards, which only matters on a fabric. */
    static final Map<String, String> NO_SEARCH_FOR_DEVICES =
            Map.of("HWLOC_COMPONENTS", "-gl,-opencl,-pci,-linuxio,-x86", "HWLOC_PLUGINS_PATH", "/nonexistent");

    final SystemRoot system;
    final Installation mpi;

    Launcher(SystemRoot system, Installation mpi) {
        this.system = system;
        this.mpi = mpi;
    }

    /** For what needs no look at its files. */
    public static Launcher of(Installation mpi) {
        return of(OwnSystem.ROOT, mpi);
    }

    public static Launcher of(SystemRoot system, Installation mpi) {
        return switch (mpi.family()) {
            case HYDRA -> new Hydra(system, mpi);
            case INTEL -> new IntelMpi(system, mpi);
            case OPEN_MPI_4 -> new OpenMpi4(system, mpi);
            case OPEN_MPI_5 -> new OpenMpi5(system, mpi);
        };
    }

    /** Whether these words are Open MPI's warning of a connection that it could not make, after which it hangs. */
    public static boolean saysConnectionFailed(String words) {
        return words.contains("Open MPI failed to TCP connect");
    }

    /** Whether these words of a launcher say that it had no slot for a spawned process. */
    public static boolean saysSpawningLacksSlots(String words) {
        return words.contains("not enough slots") || words.contains("are already filled");
    }

    /** What the user's files say to this MPI, as variables. They come after potluck's own defaults. */
    public Map<String, String> settingsInFiles(Map<String, String> environment) {
        return Map.of();
    }

    /** What tells a rank its own command and directory, where the launcher knows only those of the wrapper. */
    public Map<String, Word> identity(String program, List<String> arguments, Word directory) {
        return Map.of();
    }

    /** What must travel for {@code job}. */
    public final MpiRuntime runtime(Inspection job) {
        return MpiRuntime.of(mpi, job.library(), this, job.libraryPath());
    }

    /** For a job without MPI, whose hostfile only people read. */
    public static String plainHostfile(Launch launch) {
        return launch.hosts().stream()
                .map(host -> host.address() + ":" + host.slots() + "\n")
                .collect(Collectors.joining());
    }

    /** Defaults for the ranks of a job without MPI, which may yet start or load an MPI that nothing showed. */
    public static Map<String, String> plainRankSettings(Launch launch) {
        if (launch.ranks() == 1) return Map.of();
        Map<String, String> settings = new TreeMap<>(STOP_MPICH);
        settings.putAll(STOP_OPEN_MPI_AND_PMIX);
        return settings;
    }

    public String hostfile(Launch launch) {
        return plainHostfile(launch);
    }

    /** What the launcher printed, less the warnings that mean nothing. */
    public String withoutNoise(String words) {
        return words;
    }

    void addPlugIns(MpiRuntime.Builder runtime) {}

    /** The names of the programs that {@link #daemonCommand} may ask for, the daemon first. */
    public List<String> programsOnHosts() {
        return List.of(mpi.daemon().getFileName().toString());
    }

    /** The command that starts the job, with {@code stub} in place of ssh. */
    public abstract List<String> command(Launch launch, String hostfile, String stub);

    /** Defaults for the launcher if {@code site} is the origin, and otherwise for its daemon there. */
    public Map<String, String> daemonSettings(Launch launch, Launch.Site site) {
        return Map.of();
    }

    /** What has the launcher or its daemon start a spawned process through its wrapper. {@code pmi.c} reads this one. */
    public Map<String, String> spawnSettings() {
        return Map.of("POTLUCK_SPAWNS", "1");
    }

    /** Defaults for the ranks on {@code site}. */
    public Map<String, String> rankSettings(Launch launch, Launch.Site site) {
        return Map.of();
    }

    /** Defaults that come before {@link #rankSettings} when ranks on several hosts work in one directory. */
    public Map<String, String> oneDirectorySettings(boolean asOneUser) {
        return Map.of();
    }

    /** The variables that give the launcher or its daemon on {@code site} a port, which that node picks. */
    public List<String> portVariables(Launch.Site site) {
        return List.of();
    }

    /**
     * Turns the command line that the launcher gave the stub into the words for a worker.
     *
     * @param travelling gives the words that start a program of the MPI there, by its name
     */
    public final List<Word> daemonCommand(
            Launch launch, String line, String stub, Function<String, List<Word>> travelling) {
        String daemon = mpi.daemon().getFileName().toString();
        List<String> arguments = RemoteLine.argumentsOf(daemon, line)
                .orElseThrow(() -> Failure.cannot(
                                "cannot start the job on other nodes",
                                "mpiexec asked for something other than " + daemon + ": " + line,
                                "remove any --mpiexec-arg or setting that changes how mpiexec starts its daemons")
                        .exception());
        // A daemon starts no others, and the stub is not on its machine.
        List<String> harmless =
                arguments.stream().map(word -> word.replace(stub, "/bin/false")).toList();
        return Stream.concat(travelling.apply(daemon).stream(), daemonArguments(launch, harmless, travelling).stream())
                .toList();
    }

    List<Word> daemonArguments(Launch launch, List<String> arguments, Function<String, List<Word>> travelling) {
        return Word.all(arguments);
    }
}
