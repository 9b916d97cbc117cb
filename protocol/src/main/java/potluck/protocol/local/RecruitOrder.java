package potluck.protocol.local;

import java.util.List;
import java.util.Map;

/**
 * A request for batch jobs that each start an agent.
 *
 * @param system {@link #CONDOR} or {@link #SLURM}
 * @param slots the cores that each asks for
 * @param nodeOptions settings of those agents, each as KEY=VALUE
 * @param environment that of the command, which says where the batch system is
 */
public record RecruitOrder(
        String system,
        int count,
        int slots,
        Tenure tenure,
        List<String> batchOptions,
        List<String> nodeOptions,
        Map<String, String> environment) {
    public static final String CONDOR = "condor";
    public static final String SLURM = "slurm";
    public static final int MAX_COUNT = 1000;

    public String title() {
        return titleOf(system);
    }

    /** The name by which people know a batch system. */
    public static String titleOf(String system) {
        return system.equals(CONDOR) ? "HTCondor" : "Slurm";
    }
}
