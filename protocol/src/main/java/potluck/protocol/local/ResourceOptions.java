package potluck.protocol.local;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import potluck.core.Quantities;

/** What a job reserves besides a number of slots, and how a step takes its part of them. */
public final class ResourceOptions {
    @Option(
            names = "--nodes",
            order = 100,
            paramLabel = "N",
            converter = RunOptions.CountConverter.class,
            description = "Spread the ranks evenly over exactly this many nodes.")
    public int nodes;

    @Option(names = "--exclusive", order = 101, description = "Take every slot of each node that the job uses.")
    public boolean exclusive;

    @Option(
            names = "--memory-per-rank",
            order = 102,
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "Reserve this much memory for each rank, such as 512M or 4G.")
    public long memoryPerRank;

    @Option(
            names = "--memory-per-slot",
            order = 103,
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "The same for each slot.")
    public long memoryPerSlot;

    @Option(
            names = "--memory-per-node",
            order = 104,
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "The same for each node.")
    public long memoryPerNode;

    @Option(
            names = "--gpus-per-rank",
            order = 104,
            paramLabel = "N",
            converter = RunOptions.CountConverter.class,
            description = "Reserve this many GPUs for each rank.")
    public int gpusPerRank;

    // These two are for Slurm's options.
    @Option(names = "--gpus-per-node", hidden = true, converter = RunOptions.CountConverter.class)
    public int gpusPerNode;

    @Option(names = "--gpus-in-all", hidden = true, converter = RunOptions.CountConverter.class)
    public int gpusInAll;

    @Option(
            names = "--overlap",
            order = 105,
            description = "For a step: share slots with other steps, and do not wait for them.")
    public boolean overlap;

    @Option(
            names = "--oversubscribe",
            order = 106,
            description = "For a step: allow more ranks than the allocation has slots.")
    public boolean oversubscribe;

    static final class SizeConverter implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return RunOptions.converted(text, Quantities::size);
        }
    }
}
