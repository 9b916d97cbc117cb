package potluck.mpi;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;

/**
 * Starts the ranks of Open MPI 4 without {@code mpiexec} and its daemons: the supervisors serve PMI, which Open MPI speaks
 * through its plug-in for Flux. That plug-in only forms one world, so a program gets this only where it plainly needs no
 * more.
 */
public final class PmiLaunch {
    /** See {@code native/pmi/client.c}. */
    public static final String LIBRARY = "potluck-pmi.so";
    /** Tells Open MPI where that is. */
    public static final String LIBRARY_VARIABLE = "FLUX_PMI_LIBRARY_PATH";

    public static final String DESCRIPTION = "none; each node starts its own ranks, and serves them PMI";

    // What all ranks put before a barrier must fit in one message.
    private static final int MAX_RANKS = 1024;
    // A larger program runs for long enough not to notice its launcher.
    private static final int MAX_PROGRAM_BYTES = 4 << 20;
    // In lower case, as in Fortran. The last two may reach the launcher in ways that do not show.
    private static final List<String> NEEDS_LAUNCHER = List.of(
            "mpi_comm_spawn",
            "mpi_comm_accept",
            "mpi_comm_connect",
            "mpi_comm_disconnect",
            "mpi_comm_join",
            "mpi_open_port",
            "publish_name",
            "mpi_lookup_name",
            "pmix_",
            "dlopen");
    private static final Pattern BINDING_OR_RUNTIME =
            Pattern.compile("lib(mpi(_\\w+)?|stdc\\+\\+|gcc_s|gfortran|quadmath|gomp)\\.so\\..*");
    // The second is for ranks alone, and so means the same without a launcher.
    private static final Pattern SETTING = Pattern.compile("(OMPI|PMIX)_MCA_.*");
    private static final Pattern RANK_SETTING =
            Pattern.compile("OMPI_MCA_((btl|pml|coll|osc|io)(_.*)?|mpi_yield_when_idle|ras|plm)");
    // The plug-in was tried in these.
    private static final Pattern VERSION = Pattern.compile("Open MPI v4\\.1\\.([4-9]|\\d\\d)\\b");

    private static final Memo<Boolean> PLAIN_PROGRAMS = new Memo<>();
    private static final Memo<Boolean> HAS_PLUG_IN = new Memo<>();

    private PmiLaunch() {}

    public static Path library() {
        return Home.installation().resolve("libexec").resolve(LIBRARY);
    }

    /** {@code environment} is the user's. */
    public static boolean suits(Inspection job, Map<String, String> environment) {
        Installation mpi = job.mpi();
        // The library is built for this machine's system.
        return mpi != null
                && job.system().equals(OwnSystem.ROOT)
                && mpi.family() == Installation.Family.OPEN_MPI_4
                && job.others().isEmpty()
                && !setsUpLauncher(environment)
                && onlyFormsOneWorld(job)
                && job.arch().equals(Elf.read(OwnSystem.ROOT, library()).map(Elf::arch))
                && hasPlugIn(mpi, job.libraryPath());
    }

    /** A fabric's libraries get keys and device lists from the launcher. */
    public static boolean suits(Launch launch) {
        return !launch.fabric() && launch.extraArguments().isEmpty() && launch.ranks() <= MAX_RANKS;
    }

    private static boolean setsUpLauncher(Map<String, String> environment) {
        return environment.keySet().stream()
                        .anyMatch(name -> SETTING.matcher(name).matches()
                                && !RANK_SETTING.matcher(name).matches())
                || Optional.ofNullable(environment.get("HOME"))
                        .filter(home -> Files.exists(RawPaths.of(home).resolve(".openmpi/mca-params.conf")))
                        .isPresent();
    }

    /** Any library beyond MPI's and the compiler's own might make the calls that the program does not. */
    public static boolean onlyFormsOneWorld(Inspection job) {
        Path program = job.program().file();
        Libraries needed = job.binaries().get(program);
        Path library = job.library();
        if (needed == null || needed.mpiName().isEmpty() || library == null) return false;
        Set<String> ofMpi =
                Libraries.of(job.system(), library, job.libraryPath()).found().keySet();
        return needed.found().keySet().stream()
                        .allMatch(name -> ofMpi.contains(name)
                                || BINDING_OR_RUNTIME.matcher(name).matches())
                && PLAIN_PROGRAMS.get(job.system(), program, "", any -> true, () -> isPlain(job.system(), program));
    }

    private static boolean isPlain(SystemRoot system, Path program) {
        String bytes = system.text(program, MAX_PROGRAM_BYTES + 1);
        return !bytes.isEmpty()
                && bytes.length() <= MAX_PROGRAM_BYTES
                && NEEDS_LAUNCHER.stream().noneMatch(bytes.toLowerCase(Locale.ROOT)::contains);
    }

    /** One that was built against Flux itself would not load potluck's library. */
    private static boolean hasPlugIn(Installation mpi, String libraryPath) {
        return HAS_PLUG_IN.get(OwnSystem.ROOT, mpi.launcher(), libraryPath, any -> true, () -> {
            Path plugIns = OpenMpi.directories(OwnSystem.ROOT, mpi, libraryPath).get("pkglibdir");
            return plugIns != null
                    && Files.exists(plugIns.resolve("mca_schizo_flux.so"))
                    && OwnSystem.ROOT
                            .text(plugIns.resolve("mca_pmix_flux.so"), MAX_PROGRAM_BYTES)
                            .contains(LIBRARY_VARIABLE)
                    && VERSION.matcher(OpenMpi.info(OwnSystem.ROOT, mpi, libraryPath, "--version"))
                            .find();
        });
    }

    /** It names the step's shared memory on each host. Open MPI reads it as two halves, and gives 0 and the top bit a meaning in each. */
    public static int newJobNumber() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        return random.nextInt(1, 1 << 15) << 16 | random.nextInt(1, 1 << 15);
    }

    /** Defaults, which the ranks would otherwise inherit from their daemon. */
    public static Map<String, String> rankDefaults(Launch.Site site) {
        Map<String, String> settings = new TreeMap<>(Launcher.NO_SEARCH_FOR_DEVICES);
        settings.put("OMPI_MCA_mpi_yield_when_idle", site.crowded() ? "1" : "0");
        return settings;
    }

    /** What every rank on {@code site} is told in place of a launcher's word. */
    public static Map<String, String> rankSettings(Launch launch, Launch.Site site, int jobNumber) {
        Map<String, String> settings = new TreeMap<>(OpenMpi4.LEAN_START);
        settings.put("FLUX_JOB_ID", Integer.toString(jobNumber));
        settings.put("OMPI_MCA_schizo", "flux");
        settings.put("OMPI_MCA_ess", "pmi");
        settings.put("OMPI_MCA_pmix", "flux");
        settings.put("OMPI_MCA_hwloc_base_binding_policy", "none");
        settings.put("OMPI_NUM_APP_CTX", "1");
        settings.put("OMPI_FIRST_RANKS", "0");
        settings.put("OMPI_MCA_orte_num_nodes", Integer.toString(launch.hosts().size()));
        settings.put("OMPI_COMM_WORLD_SIZE", Integer.toString(launch.ranks()));
        settings.put("OMPI_COMM_WORLD_LOCAL_SIZE", Integer.toString(site.ranks()));
        settings.put(
                "OMPI_UNIVERSE_SIZE",
                Integer.toString(
                        launch.hosts().stream().mapToInt(Launch.Site::slots).sum()));
        return settings;
    }
}
