package potluck.dialect;

import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.protocol.local.ResourceOptions;
import potluck.protocol.spec.JobSpec;

/** The GPUs that a job or a step asks for, on so many {@code nodes}, or with 0 on any number. */
record GpuShape(int perRank, int perNode, int nodes) {
    /** {@code ofJob} is null unless this is for a step, which has only what its job has. */
    static GpuShape of(ResourceOptions asked, JobSpec.@Nullable Ranks ranks, JobSpec.@Nullable Size ofJob) {
        boolean asks = asked.gpusPerRank > 0 || asked.gpusPerNode > 0 || asked.gpusInAll > 0;
        if (ofJob != null) {
            if (asks && !ofJob.wantsGpus())
                throw Failure.cannot(
                                "the step is larger than its allocation",
                                "it asks for GPUs, and the job has none",
                                "ask for them with the job's own options")
                        .exception();
            return new GpuShape(
                    asks ? asked.gpusPerRank : ofJob.resources().perRank().gpus(), 0, asked.nodes);
        }
        // Under Slurm, a task's GPUs are among those of its node.
        if (asked.gpusPerRank > 0 || !asks) return new GpuShape(asked.gpusPerRank, 0, asked.nodes);
        if (asked.gpusPerNode > 0) return new GpuShape(0, asked.gpusPerNode, asked.nodes);
        if (asked.nodes == 0)
            return ranks != null && ranks.min() == ranks.max() && asked.gpusInAll % ranks.min() == 0
                    ? new GpuShape(asked.gpusInAll / ranks.min(), 0, 0)
                    : new GpuShape(0, asked.gpusInAll, 1);
        if (asked.gpusInAll % asked.nodes == 0) return new GpuShape(0, asked.gpusInAll / asked.nodes, asked.nodes);
        throw Failure.cannot(
                        "--gpus=" + asked.gpusInAll + " cannot be met",
                        "they cannot be shared evenly among " + asked.nodes + " nodes",
                        "use --gpus-per-node or --gpus-per-task")
                .exception();
    }
}
