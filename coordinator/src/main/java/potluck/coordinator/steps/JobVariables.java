package potluck.coordinator.steps;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import potluck.coordinator.output.OutputNames;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.core.TaskList;
import potluck.dialect.SlurmPool;
import potluck.platform.RawPaths;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.JobSpec;

/** What a job, or one task of it, tells all its processes about itself. A script's are told as Slurm would. */
public final class JobVariables {
    private static final long MEBIBYTE = 1 << 20;

    private final Map<String, String> values = new LinkedHashMap<>();

    private JobVariables() {}

    public static JobVariables ofAttempt(int restarts) {
        return new JobVariables().set("POTLUCK_ATTEMPT", restarts);
    }

    private JobVariables set(String name, Object value) {
        values.put(name, value.toString());
        return this;
    }

    public JobVariables ofTask(JobRequest request, TaskList tasks, int number) {
        set("POTLUCK_TASK", number);
        if (request.role() == JobRequest.Role.PROGRAMS) return this;
        return set("SLURM_ARRAY_JOB_ID", request.id())
                .set("SLURM_ARRAY_TASK_ID", number)
                .set("SLURM_ARRAY_TASK_COUNT", tasks.count())
                .set("SLURM_ARRAY_TASK_MIN", tasks.first())
                .set("SLURM_ARRAY_TASK_MAX", tasks.last())
                .set("SLURM_ARRAY_TASK_STEP", tasks.step());
    }

    /** Adds nothing for a job that has no script. */
    public JobVariables ofScript(JobRequest request, OutputNames names, HeldSlots slots, int restarts) {
        if (request.role() == JobRequest.Role.PROGRAMS) return this;
        JobSpec spec = request.spec();
        List<Host.Part> parts = slots.parts();
        int ranks = parts.stream().mapToInt(Host.Part::ranks).sum();
        String nodes = parts.stream().map(part -> part.node().name()).collect(Collectors.joining(","));
        set("SLURM_JOB_ID", names.job()).set("SLURM_JOBID", names.job());
        set("SLURM_JOB_NAME", names.name()).set("SLURM_JOB_USER", names.user());
        set("SLURM_SUBMIT_DIR", RawPaths.text(request.origin().submitDirectory()))
                .set("SLURM_SUBMIT_HOST", slots.self().name());
        set("SLURM_JOB_PARTITION", SlurmPool.PARTITION);
        set("SLURM_NTASKS", ranks).set("SLURM_NPROCS", ranks);
        set("SLURM_JOB_NUM_NODES", parts.size()).set("SLURM_NNODES", parts.size());
        set("SLURM_JOB_NODELIST", nodes).set("SLURM_NODELIST", nodes);
        set("SLURM_TASKS_PER_NODE", counted(parts, slots::roomOn));
        // With --nodes, each node has as many slots as the fullest needs.
        ToIntFunction<Host.Part> cpus = part -> spec.size().exclusive()
                ? part.slots()
                : Math.min(part.slots(), part.ranks() * spec.size().slotsPerRank());
        set("SLURM_JOB_CPUS_PER_NODE", counted(parts, cpus));
        set("SLURM_CPUS_ON_NODE", cpus.applyAsInt(parts.get(0)));
        if (spec.size().cpusPerRank() != null)
            set("SLURM_CPUS_PER_TASK", spec.size().cpusPerRank());
        if (spec.size().ranksPerNode() > 0)
            set("SLURM_NTASKS_PER_NODE", spec.size().ranksPerNode());
        if (spec.size().resources().perNode().memoryBytes() > 0)
            set("SLURM_MEM_PER_NODE", spec.size().resources().perNode().memoryBytes() / MEBIBYTE);
        if (spec.size().resources().perSlot().memoryBytes() > 0)
            set("SLURM_MEM_PER_CPU", spec.size().resources().perSlot().memoryBytes() / MEBIBYTE);
        if (spec.size().wantsGpus()) {
            JobSpec.Resources asked = spec.size().resources();
            set(
                    "SLURM_GPUS_ON_NODE",
                    asked.perNode().gpus()
                            + asked.perRank().gpus() * parts.get(0).ranks());
            if (asked.perNode().gpus() > 0)
                set("SLURM_GPUS_PER_NODE", asked.perNode().gpus());
            else set("SLURM_GPUS_PER_TASK", asked.perRank().gpus());
        }
        if (restarts > 0) set("SLURM_RESTART_COUNT", restarts);
        // An Open MPI program that is started with no launcher would otherwise take this for Slurm's job, and look for
        // srun.
        return set("OMPI_MCA_ras", "^slurm")
                .set("OMPI_MCA_plm", "^slurm")
                .set("PRTE_MCA_ras", "^slurm")
                .set("PRTE_MCA_plm", "^slurm");
    }

    /** What a step of {@code srun} is told of itself, in place of what its job was. */
    static JobVariables ofStep(JobSpec spec, int number, List<Host> hosts) {
        List<Host.Part> parts =
                Host.partsOf(hosts).stream().filter(part -> part.ranks() > 0).toList();
        int ranks = parts.stream().mapToInt(Host.Part::ranks).sum();
        JobVariables step = new JobVariables()
                .set("SLURM_NTASKS", ranks)
                .set("SLURM_NPROCS", ranks)
                .set("SLURM_NNODES", parts.size())
                .set("SLURM_TASKS_PER_NODE", counted(parts, Host.Part::ranks))
                .set("SLURM_STEP_ID", number)
                .set("SLURM_STEPID", number)
                .set("SLURM_STEP_NUM_TASKS", ranks)
                .set("SLURM_STEP_NUM_NODES", parts.size())
                .set("SLURM_STEP_TASKS_PER_NODE", counted(parts, Host.Part::ranks))
                .set(
                        "SLURM_STEP_NODELIST",
                        parts.stream().map(part -> part.node().name()).collect(Collectors.joining(",")));
        if (spec.size().cpusPerRank() != null)
            step.set("SLURM_CPUS_PER_TASK", spec.size().cpusPerRank());
        if (spec.size().ranksPerNode() > 0)
            step.set("SLURM_NTASKS_PER_NODE", spec.size().ranksPerNode());
        return step;
    }

    /** As in {@code 2(x3),1}. */
    private static String counted(List<Host.Part> parts, ToIntFunction<Host.Part> count) {
        List<String> runs = new ArrayList<>();
        for (int start = 0, end = 0; start < parts.size(); start = end) {
            int each = count.applyAsInt(parts.get(start));
            while (end < parts.size() && count.applyAsInt(parts.get(end)) == each) end++;
            runs.add(end - start == 1 ? Integer.toString(each) : each + "(x" + (end - start) + ")");
        }
        return String.join(",", runs);
    }

    public List<ProcessSpec.Variable> list() {
        return values.entrySet().stream()
                .map(each -> ProcessSpec.Variable.set(each.getKey(), each.getValue()))
                .toList();
    }
}
