package potluck.protocol.local;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** What {@code recruit} and {@code run} pass on to the batch system, and to the agents that it starts. */
public final class BatchOptions {
    @Option(
            names = "--batch-option",
            order = 500,
            paramLabel = "OPTION",
            description = "A line of HTCondor's submit file, or one argument for sbatch; repeatable.")
    public List<String> batch = new ArrayList<>();

    @Option(
            names = "--node-option",
            order = 501,
            paramLabel = "KEY=VALUE",
            description = "A setting of the recruits' agents, such as tag=big or mpi-network=ib0; repeatable.")
    public List<String> node = new ArrayList<>();

    public boolean isEmpty() {
        return batch.isEmpty() && node.isEmpty();
    }
}
