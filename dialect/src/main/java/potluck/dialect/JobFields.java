package potluck.dialect;

import java.time.Duration;
import java.util.Objects;

/** What {@code squeue}, {@code sacct} and {@code scontrol} can show of a job. */
final class JobFields {

    private static final String NULL = "(null)";
    private static final String NONE = "N/A";
    private static final String UNKNOWN = "Unknown";

    static final Fields<SlurmJob> ALL = new Fields<SlurmJob>()
            .with("i jobarrayid JOBID", "JobID -12", SlurmJob::id)
            .with("A jobid JOBID", "JobIDRaw -12", SlurmJob::rawId)
            .with("F arrayjobid ARRAY_JOB_ID", "", job -> job.summary().id())
            .with("K arraytaskid ARRAY_TASK_ID", "", SlurmJob::tasks)
            .with("j name NAME", "JobName 10", SlurmJob::name)
            .with("u username USER", "User 9", SlurmJob::user)
            .with("P partition PARTITION", "Partition 10", job -> SlurmPool.PARTITION)
            .with("- cluster CLUSTER", "Cluster 10", job -> job.pool().name())
            .with("- allocnodes ALLOC_NODES", "", job -> job.summary().submitter())
            .with("o command COMMAND", "", job -> job.summary().command())
            .with("Z workdir WORK_DIR", "WorkDir 20", job -> job.asked(JobTerms::directory, NULL))
            .with("- stdout STDOUT", "", job -> job.file(JobTerms::output))
            .with("- stderr STDERR", "", job -> job.file(JobTerms::error))
            .with("- stdin STDIN", "", job -> job.file(JobTerms::input))
            .with("k comment COMMENT", "", job -> orNull(comment(job)))
            .with("", "Comment 14", JobFields::comment)
            .with("E dependency DEPENDENCY", "", job -> orNull(job.asked(JobTerms::dependency, "")))
            .with("- batchflag BATCH_FLAG", "", job -> job.asked(JobTerms::isBatch, false) ? 1 : 0)
            .with("- requeue REQUEUE", "", job -> job.asked(JobTerms::mayRequeue, false) ? 1 : 0)
            .with("- restartcnt RESTART_COUNT", "", job -> job.run().restarts())
            // How it stands.
            .with("t statecompact ST", "", job -> job.state().code)
            .with("T state STATE", "State 10", SlurmJob::state)
            .with("r reason REASON", "Reason 22", SlurmJob::reason)
            .with("R reasonlist NODELIST(REASON)", "", JobFields::nodesOrReason)
            .with("", "ExitCode 8", SlurmJob::exitCode)
            .with("- exit_code EXIT_CODE", "", SlurmJob::exitCode)
            .with("Q prioritylong PRIORITY", "Priority 10", JobFields::priority)
            .with("p priority PRIORITY", "", JobFields::priority)
            // Where it runs.
            .with("N nodelist NODELIST", "", SlurmJob::nodeList)
            .with("", "NodeList 15", job -> job.nodeNames().isEmpty() ? "None assigned" : job.nodeList())
            .with("B batchhost EXEC_HOST", "", JobFields::batchHost)
            .with("D numnodes NODES", "NNodes 8", SlurmJob::nodeCount)
            .with("", "AllocNodes 10", job -> job.nodeNames().size())
            .with("C numcpus CPUS", "NCPUS 10", job -> job.heldCpus() > 0 ? job.heldCpus() : job.askedCpus())
            .with("", "AllocCPUS 10", SlurmJob::heldCpus)
            .with("", "ReqCPUS 8", SlurmJob::askedCpus)
            .with("- numtasks TASKS", "NTasks 8", job -> job.summary().n())
            .with("c mincpus MIN_CPUS", "", job -> job.asked(JobTerms::cpusPerRank, 1))
            .with("- cpus-per-task CPUS_PER_TASK", "", job -> job.asked(JobTerms::cpusPerRank, 1))
            .with("m minmemory MIN_MEMORY", "ReqMem 10", job -> size(job.asked(JobTerms::memoryBytes, 0L)))
            .with("- tres-alloc TRES_ALLOC", "AllocTRES 10", job -> resources(job.heldCpus(), job))
            .with("", "ReqTRES 10", job -> resources(job.askedCpus(), job))
            // Its times.
            .with("V submittime SUBMIT_TIME", "Submit 19", JobFields::submitted)
            .with("S starttime START_TIME", "", JobFields::expectedStart)
            .with("e endtime END_TIME", "", job -> job.times().moment(job.end(), NONE))
            .with("", "Start 19", job -> job.times().moment(job.run().started(), UNKNOWN))
            .with("", "End 19", job -> job.times().moment(job.run().ended(), UNKNOWN))
            .with("M timeused TIME", "", job -> SlurmTimes.shortSpan(job.elapsed()))
            .with("- runtime RUN_TIME", "Elapsed 10", job -> SlurmTimes.fullSpan(job.elapsed()))
            .with("", "ElapsedRaw 10", job -> job.elapsed().toSeconds())
            .with("", "CPUTime 10", job -> SlurmTimes.fullSpan(cpuTime(job)))
            .with("", "CPUTimeRAW 10", job -> cpuTime(job).toSeconds())
            .with("l timelimit TIME_LIMIT", "", job -> job.limit(SlurmTimes::shortSpan))
            .with("- walltime WALL_TIME", "Timelimit 10", job -> job.limit(SlurmTimes::fullSpan))
            .with("L timeleft TIME_LEFT", "", job -> job.limit(limit -> left(job, limit)))
            // A pool has none of these, and tutorials' formats name them.
            .with("a account ACCOUNT", "", job -> NULL)
            .with("q qos QOS", "", job -> NULL)
            .with("v reservation RESERVATION", "", job -> NULL)
            .with("f feature FEATURES", "", job -> NULL)
            .with("Y schednodes SCHEDNODES", "", job -> NULL)
            .with("b tres-per-node TRES_PER_NODE", "", job -> NONE)
            .with("", "Account 10", job -> "")
            .with("", "QOS 10", job -> "")
            // Slurm too leaves these empty in a job's own line.
            .with("", "MaxRSS 10", job -> "")
            .with("", "MaxVMSize 10", job -> "")
            .with("", "AveRSS 10", job -> "")
            .with("", "AveCPU 10", job -> "")
            // Nothing measures these.
            .with("", "TotalCPU 10", job -> "")
            .with("", "UserCPU 10", job -> "")
            .with("", "SystemCPU 10", job -> "");

    private JobFields() {}

    private static String orNull(String text) {
        return text.isEmpty() ? NULL : text;
    }

    private static String comment(SlurmJob job) {
        return job.asked(terms -> Objects.requireNonNullElse(terms.streams().comment(), ""), "");
    }

    private static String nodesOrReason(SlurmJob job) {
        return switch (job.state()) {
            case PENDING, FAILED, TIMEOUT -> "(" + job.reason() + ")";
            default -> job.nodeList();
        };
    }

    private static String batchHost(SlurmJob job) {
        if (job.nodeNames().isEmpty()) return "n/a";
        return job.asked(JobTerms::runsAtHome, false)
                ? job.summary().submitter()
                : job.nodeNames().get(0);
    }

    private static String resources(int cpus, SlurmJob job) {
        return cpus == 0 ? "" : "cpu=" + cpus + ",node=" + job.nodeCount();
    }

    private static int priority(SlurmJob job) {
        return job.reason().equals("JobHeldUser") ? 0 : 1;
    }

    private static String submitted(SlurmJob job) {
        return job.times().moment(job.summary().submitted(), NONE);
    }

    private static String expectedStart(SlurmJob job) {
        Long started = job.run().started();
        return job.times()
                .moment(
                        started != null
                                ? started
                                : job.terms().get().map(JobTerms::notBefore).orElse(null),
                        NONE);
    }

    private static Duration cpuTime(SlurmJob job) {
        return job.elapsed().multipliedBy(job.heldCpus());
    }

    private static String left(SlurmJob job, Duration limit) {
        Duration left = limit.minus(job.elapsed());
        return SlurmTimes.shortSpan(left.isNegative() ? Duration.ZERO : left);
    }

    /** In the largest unit that divides it. */
    private static String size(long bytes) {
        long amount = bytes >> 20;
        int unit = 0;
        for (; amount > 0 && amount % 1024 == 0 && unit < 2; unit++) amount /= 1024;
        return amount == 0 ? "0" : amount + "MGT".substring(unit, unit + 1);
    }
}
