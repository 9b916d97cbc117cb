package potluck.mpi;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import potluck.node.process.JobProcesses;
import potluck.platform.RawPaths;
import potluck.protocol.job.Word;

/** Open MPI from version 5, whose launcher is PRRTE. */
final class OpenMpi5 extends OpenMpi {
    OpenMpi5(SystemRoot system, Installation mpi) {
        super(system, mpi);
    }

    @Override
    List<String> stubFlags(String stub) {
        return List.of(
                "--prtemca",
                "plm_ssh_agent",
                stub,
                "--prtemca",
                "plm_ssh_no_tree_spawn",
                "1",
                "--leave-session-attached");
    }

    @Override
    String sharedMemory() {
        return "sm";
    }

    @Override
    void addPlugIns(MpiRuntime.Builder runtime) {
        super.addPlugIns(runtime);
        relocate(runtime, "PRTE_PKGLIBDIR", "lib/prte", runtime.beside("libprrte.so.3", "prte"));
        relocate(runtime, "PRTE_PKGDATADIR", "share/prte", runtime.beside("libprrte.so.3", "../share/prte"));
        Stream.of("OPAL_PREFIX", "PMIX_PREFIX", "PRTE_PREFIX").forEach(variable -> runtime.set(variable, "."));
    }

    @Override
    public Map<String, String> daemonSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>();
        // Each daemon gets its own interface and port from its own environment.
        settings.put("PRTE_MCA_plm_ssh_pass_environ_mca_params", "0");
        // A submitter that is not in the hostfile would add its cores to MPI_UNIVERSE_SIZE.
        settings.put("PRTE_MCA_prte_set_default_slots", "0");
        // The submitter's agent decides what a rank's status means, as it does for every launcher.
        settings.put("PRTE_MCA_state_base_error_non_zero_exit", "0");
        // When spawned processes connect across hosts, PRRTE 3.0.14 writes to a block that it has freed. That ends it
        // if the C library has merged the block with its neighbour, which it never does to one in a thread's cache.
        if (launch.spawns() && !launch.isOnOneHost()) settings.put("GLIBC_TUNABLES", "glibc.malloc.tcache_count=65535");
        // The launcher gets neither the user's PATH nor PRTE_PREFIX, and must be of the daemons' PRRTE.
        if (site.equals(launch.origin()) && !mpi.bin().equals(mpi.daemon().getParent()))
            settings.put(Prrte.LAUNCHER_VARIABLE, RawPaths.text(mpi.daemon().resolveSibling(Prrte.LAUNCHER)));
        // PRRTE refuses loopback here, and with no daemon elsewhere it sends nothing.
        if (!launch.staysAtOrigin()) settings.put("PRTE_MCA_prte_if_include", only(site));
        settings.put("OMPI_MCA_mpi_yield_when_idle", site.crowded() ? "1" : "0");
        return settings;
    }

    @Override
    public Map<String, String> rankSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>(super.rankSettings(launch, site));
        // Open MPI counts on a terminal to flush each line, and here a rank writes to a pipe.
        settings.put("OMPI_MCA_ompi_stream_buffering", "1");
        return settings;
    }

    @Override
    public List<String> portVariables(Launch.Site site) {
        return site.ports() == null
                ? List.of()
                : List.of("PRTE_MCA_prte_dynamic_ipv4_ports", "PRTE_MCA_oob_tcp_dynamic_ipv4_ports");
    }

    /** Some versions copy the launcher's interface and port to the daemons' command line whatever they are told. */
    @Override
    List<Word> daemonArguments(Launch launch, List<String> arguments, Function<String, List<Word>> travelling) {
        List<String> kept = new ArrayList<>(arguments);
        for (int i = kept.size() - 3; i >= 0; i--) {
            if (i + 2 < kept.size()
                    && kept.get(i).equals("--prtemca")
                    && kept.get(i + 1).matches("\\w+(_if_include|_dynamic_ipv4_ports)"))
                kept.subList(i, i + 3).clear();
        }
        return Word.all(kept);
    }

    @Override
    public Map<String, String> spawnSettings() {
        return Map.of("PRTE_MCA_odls_base_exec_agent", JobProcesses.SPAWN_COMMAND);
    }
}
