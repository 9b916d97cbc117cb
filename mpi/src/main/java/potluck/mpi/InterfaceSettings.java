package potluck.mpi;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import potluck.platform.host.Nic;

/**
 * The settings by which users choose an MPI's network interface. One that suits the user's machine may name nothing on
 * another node or on an overlay, and Open MPI gives up TCP when it is told both what to include and what to leave out.
 * So none of these reaches a job, which uses the interfaces that potluck has tested.
 */
public final class InterfaceSettings {
    private static final List<String> FOR_TCP = Stream.concat(
                    Stream.of(
                                    "OMPI_MCA_btl_tcp",
                                    "OMPI_MCA_oob_tcp",
                                    "OMPI_MCA_prte",
                                    "PRTE_MCA_oob_tcp",
                                    "PRTE_MCA_prte",
                                    "PMIX_MCA_ptl_base",
                                    "PMIX_MCA_ptl_tcp")
                            .flatMap(part -> Stream.of(part + "_if_include", part + "_if_exclude")),
                    Stream.of(
                            "FI_TCP_IFACE",
                            "FI_SOCKETS_IFACE",
                            "HYDRA_IFACE",
                            "I_MPI_HYDRA_IFACE",
                            "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE",
                            "MPICH_NETWORK_IFACE",
                            "MPIR_CVAR_CH3_INTERFACE_HOSTNAME",
                            "MPICH_INTERFACE_HOSTNAME"))
            .toList();

    // On a fabric this also chooses among adapters, which the user knows better.
    private static final String FOR_UCX = "UCX_NET_DEVICES";

    private InterfaceSettings() {}

    public static List<String> overruledIn(Launch launch) {
        return launch.fabric()
                ? FOR_TCP
                : Stream.concat(FOR_TCP.stream(), Stream.of(FOR_UCX)).toList();
    }

    /** Those of the user's {@code settings} that may have been meant to choose another network than the job has. */
    public static List<String> atOddsWith(Launch launch, Map<String, String> settings) {
        Nic chosen = launch.origin().nic();
        return overruledIn(launch).stream()
                .filter(name -> {
                    String value = settings.get(name);
                    if (value == null) return false;
                    boolean namesIt = Stream.of(value.split(","))
                            .anyMatch(item -> item.equals(chosen.name()) || item.equals(chosen.block()));
                    return namesIt == name.endsWith("_exclude");
                })
                .toList();
    }
}
