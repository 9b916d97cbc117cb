package potluck.agent.mpi;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Open MPI from version 5, whose launcher is PRRTE. */
final class OpenMpi5 extends OpenMpi {
    OpenMpi5(Installation mpi) {
        super(mpi);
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
        // PRRTE refuses loopback here, and with no daemon elsewhere it sends nothing.
        if (!launch.staysAtOrigin()) settings.put("PRTE_MCA_prte_if_include", only(site));
        if (site.ports() != null) settings.put("PRTE_MCA_prte_dynamic_ipv4_ports", FREE_PORT);
        if (site.ports() != null) settings.put("PRTE_MCA_oob_tcp_dynamic_ipv4_ports", FREE_PORT);
        settings.put("OMPI_MCA_mpi_yield_when_idle", site.crowded() ? "1" : "0");
        return settings;
    }

    /** Some versions copy the launcher's settings to the daemons' command line whatever they are told. */
    @Override
    public String remoteCommand(String line, String runDaemon, String stub) {
        return super.remoteCommand(
                line.replaceAll("--prtemca \"?\\w+(_if_include|_dynamic_ipv4_ports)\"? \\S+", ""), runDaemon, stub);
    }

    @Override
    public Map<String, String> rankSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>(super.rankSettings(launch, site));
        // Open MPI counts on a terminal to flush each line, and here a rank writes to a pipe.
        settings.put("OMPI_MCA_ompi_stream_buffering", "1");
        return settings;
    }
}
