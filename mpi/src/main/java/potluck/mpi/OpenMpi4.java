package potluck.mpi;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import potluck.node.process.JobProcesses;
import potluck.platform.host.Nic;

/** Open MPI up to version 4, whose daemon is {@code orted}. */
final class OpenMpi4 extends OpenMpi {
    // Every daemon and rank loads each plug-in that is not ruled out. These serve other ways of launching, and
    // PMIx's store in shared memory costs each host megabytes of zeroed files.
    static final Map<String, String> LEAN_START = Map.of(
            "PMIX_MCA_gds", "hash",
            "PMIX_MCA_psec", "^munge",
            "OMPI_MCA_pmix", "^flux,s1,s2,cray",
            "OMPI_MCA_schizo", "^slurm,jsm,flux,moab,alps",
            "OMPI_MCA_ras", "^slurm,gridengine,simulator,tm,lsf,alps",
            "OMPI_MCA_odls", "^pspawn",
            "OMPI_MCA_state", "^tool,novm",
            "OMPI_MCA_errmgr", "^default_tool",
            "OMPI_MCA_reachable", "^netlink",
            "OMPI_MCA_shmem", "^sysv,posix");

    OpenMpi4(SystemRoot system, Installation mpi) {
        super(system, mpi);
    }

    @Override
    List<String> stubFlags(String stub) {
        return List.of(
                "--mca", "plm_rsh_agent", stub, "--mca", "plm_rsh_no_tree_spawn", "1", "--leave-session-attached");
    }

    @Override
    String sharedMemory() {
        return "vader";
    }

    @Override
    public Map<String, String> daemonSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>(LEAN_START);
        // Each daemon gets its own interface and port from its own environment.
        settings.put("OMPI_MCA_plm_rsh_pass_environ_mca_params", "0");
        settings.put("OMPI_MCA_oob_tcp_if_include", launch.staysAtOrigin() ? Nic.LOOPBACK.name() : only(site));

        if (launch.extraArguments().isEmpty()) settings.put("OMPI_MCA_rmaps", "round_robin");
        settings.put("OMPI_MCA_routed", "direct");
        // A submitter that is not in the hostfile would add its cores to MPI_UNIVERSE_SIZE.
        settings.put("OMPI_MCA_orte_set_default_slots", "0");

        settings.put("OMPI_MCA_odls_base_sigkill_timeout", "0");
        // The submitter's agent decides what a rank's status means, as it does for every launcher.
        settings.put("OMPI_MCA_orte_abort_on_non_zero_status", "0");
        settings.put("OMPI_MCA_mpi_yield_when_idle", site.crowded() ? "1" : "0");
        if (!launch.fabric()) settings.putAll(NO_SEARCH_FOR_DEVICES);
        return settings;
    }

    @Override
    public Map<String, String> rankSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>(super.rankSettings(launch, site));
        // Open MPI counts on a terminal to flush each line, and here a rank writes to a pipe.
        settings.put("OMPI_MCA_ess_base_stream_buffering", "1");
        return settings;
    }

    @Override
    public List<String> portVariables(Launch.Site site) {
        return site.ports() == null ? List.of() : List.of("OMPI_MCA_oob_tcp_dynamic_ipv4_ports");
    }

    @Override
    public Map<String, String> spawnSettings() {
        return Map.of("OMPI_MCA_orte_fork_agent", JobProcesses.SPAWN_COMMAND);
    }
}
