package potluck.coordinator.plan;

import org.jspecify.annotations.Nullable;

/**
 * What a job's program asks of a node.
 *
 * @param arch null if any will do
 * @param daemonArch that of its launcher's daemon, which may be wider
 * @param wantsSoftware whether nodes are to be shown this machine's software
 */
public record ProgramNeeds(
        @Nullable String arch,
        @Nullable String daemonArch,
        boolean usesMpi,
        boolean usesMpi4py,
        boolean wantsSoftware) {}
