package potluck.coordinator.plan;

import org.jspecify.annotations.Nullable;

/**
 * What a job's program asks of a node.
 *
 * @param arch null if any will do
 * @param daemonArch that of its launcher's daemon, which may be wider
 * @param wantsSoftware whether nodes are to be shown this machine's software
 * @param cuda the major version that it will run on GPUs, or 0 if none is known
 */
public record ProgramNeeds(
        @Nullable String arch,
        @Nullable String daemonArch,
        boolean usesMpi,
        boolean usesMpi4py,
        boolean wantsSoftware,
        int cuda) {}
