package potluck.node.process;

import java.util.List;
import java.util.stream.Stream;
import potluck.protocol.process.ProcessSpec.Variable;

final class LauncherSettings {
    /** What lets any launcher run on a small machine, as any user, and talk over loopback. */
    static final List<Variable> ON_LOOPBACK = Stream.of(
                    "HOME=/tmp",
                    "OMPI_ALLOW_RUN_AS_ROOT=1",
                    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                    "OMPI_MCA_plm_rsh_agent=/bin/false",
                    "OMPI_MCA_pml=ob1",
                    "OMPI_MCA_oob_tcp_if_include=lo",
                    "OMPI_MCA_rmaps_base_oversubscribe=1",
                    "OMPI_MCA_hwloc_base_binding_policy=none",
                    "I_MPI_PIN=0")
            .map(setting -> setting.split("=", 2))
            .map(parts -> Variable.set(parts[0], parts[1]))
            .toList();

    private LauncherSettings() {}
}
