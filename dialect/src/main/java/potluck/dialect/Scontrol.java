package potluck.dialect;

import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import potluck.core.TaskList;
import potluck.core.Text;
import potluck.core.allocation.Work;
import potluck.protocol.local.NodeSummary;

/** Shows jobs, nodes and the configuration, and holds, releases and requeues jobs. */
final class Scontrol {
    static final OptionTable OPTIONS =
            SlurmQuery.table("-o,--oneliner -h,--help", "-a,--all -d,--details -Q,--quiet --hide");

    private static final String JOB = """
            JobId={jobid} JobName={name}
               UserId={username}
               Account={account} QOS={qos}
               JobState={state} Reason={reason} Dependency={dependency}
               Requeue={requeue} Restarts={restartcnt} BatchFlag={batchflag} ExitCode={exit_code}
               RunTime={runtime} TimeLimit={walltime}
               SubmitTime={submittime}
               StartTime={starttime} EndTime={endtime}
               Partition={partition}
               NodeList={nodelist}
               BatchHost={batchhost}
               NumNodes={numnodes} NumCPUs={numcpus} NumTasks={numtasks} CPUs/Task={mincpus}
               MinMemoryNode={minmemory}
               Command={command}
               WorkDir={workdir}
               Comment={comment}
               StdErr={stderr}
               StdIn={stdin}
               StdOut={stdout}
            """;
    private static final String TASK =
            JOB.replace(" JobName", " ArrayJobId={arrayjobid} ArrayTaskId={arraytaskid} JobName");
    private static final String NODE = """
            NodeName={nodehost} Arch={arch}
               CPUAlloc={cpusalloc} CPUTot={cpus}
               AvailableFeatures={features}
               Gres={gres}
               NodeAddr={nodeaddr} NodeHostName={nodehost}
               RealMemory={memory}
               State=%s
               Partitions={partitionname}
            """;
    private static final String PARTITION = """
            PartitionName={partitionname}
               Default=YES MaxTime=%s
               Nodes={nodelist}
               State=UP TotalCPUs=%d TotalNodes={nodes}
            """;

    private final SlurmQuery query;
    private final List<String> words;

    private Scontrol(SlurmQuery query) {
        this.query = query;
        words = query.operands;
    }

    static String answer(SlurmQuery query) {
        return new Scontrol(query).obey();
    }

    private String word(int index) {
        return index < words.size() ? words.get(index).toLowerCase(Locale.ROOT) : "";
    }

    /** The items of the words from that one on. */
    private List<String> from(int index) {
        return words.stream()
                .skip(index)
                .flatMap(word -> SlurmQuery.items(word.replaceFirst("(?i)^jobid=", "")).stream())
                .toList();
    }

    private BadOption unknown() {
        return BadOption.wrong(
                words.isEmpty() ? "it has no command" : "a pool has nothing like `" + Text.shellWords(words) + "`",
                "use show job, show node, show partition, show config, show hostnames, show hostlist, hold, release, requeue or requeuehold");
    }

    private String obey() {
        SlurmPool pool = query.pool;
        return switch (word(0)) {
            case "show" -> show();
            case "version" -> SlurmCommands.VERSION;
            case "ping" -> "Slurmctld(primary) at " + pool.ownNode() + " is UP\n";
            case "hold", "uhold" -> change(true, job -> pool.hold(job.summary().id(), true));
            case "release" -> change(true, job -> pool.hold(job.summary().id(), false));
            case "requeue" -> change(false, this::requeue);
            case "requeuehold" ->
                change(true, job -> {
                    pool.hold(job.summary().id(), true);
                    requeue(job);
                });
            default -> throw unknown();
        };
    }

    private void requeue(SlurmJob job) {
        if (job.state() == SlurmState.RUNNING)
            query.pool.requeue(job.summary().id(), job.run().task());
    }

    private String change(boolean onlyWholeJobs, Consumer<SlurmJob> change) {
        if (from(1).isEmpty()) throw BadOption.wrong(word(0) + " names no job", "give a job's id after it");
        JobSearch search = new JobSearch(query, from(1));
        List<SlurmJob> jobs = search.all(Long.MAX_VALUE);
        if (!search.unknownIds().isEmpty()) throw SlurmCommands.noSuchJob(search.unknownIds());
        if (jobs.isEmpty()) throw BadOption.unmet("Job has already finished", "submit it again");
        if (onlyWholeJobs && !jobs.stream().allMatch(search::namesWhole))
            throw BadOption.unmet("an array is held and released as a whole", "name it without the task's number");
        jobs.forEach(change);
        return "";
    }

    private String show() {
        return switch (word(1).replaceFirst("s$", "")) {
            case "job", "jobid" -> jobs();
            case "node" -> nodes();
            case "partition" -> partition();
            case "config" -> configuration();
            case "hostname" ->
                hosts().stream().map(name -> Text.printable(name) + "\n").collect(Collectors.joining());
            case "hostlist" -> Text.printable(HostLists.compress(hosts())) + "\n";
            case "hostlistsorted" ->
                Text.printable(HostLists.compress(
                                hosts().stream().sorted(HostLists.ORDER).toList()))
                        + "\n";
            default -> throw unknown();
        };
    }

    private List<String> hosts() {
        return HostLists.expand(
                words.size() > 2
                        ? String.join(",", from(2))
                        : query.variable("SLURM_JOB_NODELIST")
                                .orElseThrow(() -> BadOption.wrong("host list is empty", "give a list of nodes")));
    }

    private String paragraph(String lines) {
        return query.has("--oneliner") ? lines.replace("\n   ", " ") : lines + "\n";
    }

    private String jobs() {
        JobSearch search = new JobSearch(query, from(2));
        List<SlurmJob> jobs = search.all(search.namesJobs() ? 0 : query.times.nowMillis() - Squeue.RECENT.toMillis());
        if (!search.unknownIds().isEmpty()) throw SlurmCommands.noSuchJob(search.unknownIds());
        if (jobs.isEmpty()) return "No jobs in the system\n";
        return jobs.stream()
                .map(job -> JobFields.ALL
                        .fill(job.isOfArray() ? TASK : JOB, job)
                        .replaceAll("(?<=(Start|End)Time=)N/A", "Unknown"))
                .map(this::paragraph)
                .collect(Collectors.joining());
    }

    private String nodes() {
        List<NodeSummary> nodes = Sinfo.lending(query.pool);
        List<String> names = nodes.stream().map(NodeSummary::name).toList();
        StringBuilder text = new StringBuilder();
        for (String name : words.size() > 2 ? hosts() : names) {
            if (!names.contains(name)) throw BadOption.wrong("Node " + name + " not found", "see `sinfo -N`");
            NodeSummary node = nodes.get(names.indexOf(name));
            text.append(paragraph(NodeFields.ALL.fill(
                    NODE.formatted(NodeFields.fullState(node).toUpperCase(Locale.ROOT)),
                    new NodeFields.Group(List.of(node), query.pool.longestRun()))));
        }
        return text.toString();
    }

    private String partition() {
        NodeFields.Group all = new NodeFields.Group(Sinfo.lending(query.pool), query.pool.longestRun());
        String limit = all.longestRun().isZero() ? "UNLIMITED" : SlurmTimes.fullSpan(all.longestRun());
        return paragraph(NodeFields.ALL.fill(PARTITION.formatted(limit, all.sum(NodeSummary::slots)), all));
    }

    private String configuration() {
        return """
                Configuration data as of %s
                AccountingStorageType   = accounting_storage/slurmdbd
                ClusterName             = %s
                KillWait                = %d sec
                MaxArraySize            = %d
                MinJobAge               = %d sec
                SelectType              = select/cons_tres
                SLURM_VERSION           = %s
                """.formatted(
                        query.times.moment(query.times.nowMillis(), ""),
                        Text.printable(query.pool.name()),
                        Work.LONGEST_GRACE_MILLIS / 1000,
                        TaskList.MAX_NUMBER + 1,
                        Squeue.RECENT.toSeconds(),
                        SlurmCommands.RELEASE);
    }
}
