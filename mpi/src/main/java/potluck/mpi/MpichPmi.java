package potluck.mpi;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import potluck.platform.host.Commands;

/** What MPICH 5 needs of a {@link PmiLaunch}. Each rank's wrapper answers it as Hydra would; see {@code native/src/pmi_wire.h}. */
public final class MpichPmi {
    private static final Pattern VERSION = Pattern.compile("Version:\\s+5\\.");
    private static final Pattern SETTING = Pattern.compile("(HYDRA|MPIEXEC|PMI|MPIR_CVAR_PMI)_.*");
    // The longest value that PMI carries.
    private static final int MAX_MAPPING = 1000;
    private static final Memo<Boolean> WAS_TRIED = new Memo<>();

    private MpichPmi() {}

    /** {@code environment} is the user's. */
    static boolean suits(Installation mpi, Map<String, String> environment) {
        return mpi.family() == Installation.Family.HYDRA
                && environment.keySet().stream().noneMatch(SETTING.asMatchPredicate())
                && WAS_TRIED.get(
                        mpi.launcher(),
                        "",
                        any -> true,
                        () -> VERSION.matcher(Commands.run(mpi.launcher().toString(), "--version")
                                        .output())
                                .find());
    }

    static boolean suits(Launch launch) {
        return mappingOf(launch).length() <= MAX_MAPPING;
    }

    /** Each block is a first host, a number of hosts, and how many ranks each of them has. */
    static String mappingOf(Launch launch) {
        StringBuilder blocks = new StringBuilder("(vector");
        List<Launch.Site> hosts = launch.hosts();
        for (int first = 0, end = 1; first < hosts.size(); first = end++) {
            while (end < hosts.size()
                    && hosts.get(end).ranks() == hosts.get(first).ranks()) end++;
            blocks.append(
                    ",(" + first + "," + (end - first) + "," + hosts.get(first).ranks() + ")");
        }
        return blocks + ")";
    }

    /** For the process that starts a host's ranks. */
    public static Map<String, String> starterSettings(Launch launch, int jobNumber) {
        return Map.of("POTLUCK_PMI_MAPPING", mappingOf(launch), "POTLUCK_PMI_NAME", "kvs_" + jobNumber);
    }

    /** What every rank on {@code site} would be told by Hydra. */
    public static Map<String, String> rankSettings(Launch launch, Launch.Site site) {
        return Map.of(
                "PMI_SIZE", Integer.toString(launch.ranks()),
                "MPI_LOCALNRANKS", Integer.toString(site.ranks()),
                "PMI_HOSTNAME", site.address());
    }

    /** Those that the user's own variables overrule. */
    public static Map<String, String> rankDefaults() {
        Map<String, String> settings = new TreeMap<>(Launcher.NO_SEARCH_FOR_DEVICES);
        settings.put("GFORTRAN_UNBUFFERED_PRECONNECTED", "y");
        return settings;
    }
}
