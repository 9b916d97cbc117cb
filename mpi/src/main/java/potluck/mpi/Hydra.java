package potluck.mpi;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import potluck.platform.host.Nic;
import potluck.platform.settings.PortRange;

/** The launcher of MPICH and MVAPICH. */
class Hydra extends Launcher {

    Hydra(SystemRoot system, Installation mpi) {
        super(system, mpi);
    }

    List<String> stubFlags(String stub) {
        return List.of("-launcher", "rsh", "-launcher-exec", stub);
    }

    @Override
    public List<String> command(Launch launch, String hostfile, String stub) {
        List<String> words = new ArrayList<>(List.of(mpi.launcher().toString()));
        words.addAll(stubFlags(stub));
        // Hydra would otherwise look up the submitter's name on each worker, and lay its environment over theirs.
        // Its proxy cannot spawn after -genvnone.
        if (!launch.spawns()) words.add("-genvnone");
        words.addAll(List.of("-localhost", launch.origin().address(), hostfileFlag(), hostfile));
        words.addAll(launch.extraArguments());
        if (launch.spawns())
            words.addAll(List.of(
                    "-usize",
                    Integer.toString(
                            launch.hosts().stream().mapToInt(Launch.Site::slots).sum())));
        words.addAll(launch.programWords(launch.spawns() ? List.of("-envnone", "-wdir", "/") : List.of("-wdir", "/")));
        return words;
    }

    String hostfileFlag() {
        return "-f";
    }

    @Override
    void addPlugIns(MpiRuntime.Builder runtime) {
        runtime.beside("libfabric.so.1", "libfabric").ifPresent(providers -> {
            runtime.add("lib/libfabric", providers);
            runtime.set("FI_PROVIDER_PATH", "lib/libfabric");
        });
    }

    @Override
    public Map<String, String> daemonSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>();
        if (!launch.fabric() && launch.extraArguments().isEmpty()) settings.putAll(NO_SEARCH_FOR_DEVICES);
        PortRange ports = site.ports();
        if (ports != null)
            settings.put("MPIEXEC_PORT_RANGE", ports.forLaunchers().low() + ":" + ports.high());
        return settings;
    }

    /** A build may use UCX, libfabric or the older ch3, so all are told. */
    @Override
    public Map<String, String> rankSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>();
        if (launch.fabric()) {
            settings.put("UCX_NET_DEVICES", site.rdmaPort() + "," + site.nic().name());
        } else {
            // UCX patches the C library to watch memory for RDMA, and spins 50 ms after each of eight patches.
            settings.putAll(Map.of("UCX_MEM_MMAP_HOOK_MODE", "none", "UCX_MEM_EVENTS", "no"));
            String device =
                    launch.isOnOneHost() ? Nic.LOOPBACK.name() : site.nic().name();
            settings.putAll(Map.of(
                    "UCX_TLS", "self,sm,tcp", "UCX_NET_DEVICES", device, "FI_PROVIDER", "tcp", "FI_TCP_IFACE", device));
        }
        site.rankPorts()
                .ifPresent(ports -> settings.putAll(Map.of(
                        "UCX_TCP_PORT_RANGE",
                        ports.toString(),
                        "MPIR_CVAR_CH3_PORT_RANGE",
                        ports.low() + ":" + ports.high(),
                        "FI_TCP_PORT_LOW_RANGE",
                        Integer.toString(ports.low()),
                        "FI_TCP_PORT_HIGH_RANGE",
                        Integer.toString(ports.high()))));
        // The agent gives the job its cores. MVAPICH would bind its ranks itself, from core 0 for every job.
        settings.putAll(Map.of("MV2_ENABLE_AFFINITY", "0", "MVP_ENABLE_AFFINITY", "0"));
        if (site.crowded()) settings.put("MPIR_CVAR_CH4_PROGRESS_THROTTLE", "1");
        settings.putAll(STOP_OPEN_MPI_AND_PMIX);
        return settings;
    }
}
