package potluck.dialect;

import java.util.BitSet;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import potluck.core.JobId;
import potluck.core.Signals;

/** Ends jobs or tasks, or sends them a signal. */
final class Scancel {
    static final OptionTable OPTIONS = SlurmQuery.table(
                    "-b,--batch -f,--full -n,--jobname,--name= --me -w,--nodelist= -p,--partition= -s,--signal= -t,--state= -u,--user=",
                    "--ctld -H,--hurry -Q,--quiet")
            .with(
                    "-A,--account= -q,--qos= -R,--reservation= --wckey= --sibling= -i,--interactive",
                    SlurmQuery.refused("choose jobs by their ids, or with --name, --state or --me"));

    private Scancel() {}

    static String answer(SlurmQuery query) {
        int signal = query.value("--signal").map(Signals::parse).orElse(Signals.KILL);
        Set<SlurmState> states = query.list("--state").map(SlurmState::named).orElse(EnumSet.allOf(SlurmState.class));
        JobSearch search = new JobSearch(
                query,
                query.operands.stream()
                        .flatMap(word -> SlurmQuery.items(word).stream())
                        .toList());
        if (!search.namesJobs()
                && Stream.of("--name", "--me", "--nodelist", "--partition", "--state", "--user")
                        .noneMatch(query::has))
            throw BadOption.wrong("No job identification provided", "give a job's id, or --me for all of yours");
        if (!query.value("--partition").orElse(SlurmPool.PARTITION).equals(SlurmPool.PARTITION))
            throw BadOption.unmet(
                    "all jobs are in the partition " + SlurmPool.PARTITION + ", whichever they asked for",
                    "choose jobs by their ids, or with --name");
        // The staff may end anybody's job, but never by a filter that does not name its user.
        List<SlurmJob> jobs = (search.namesJobs() || query.has("--user")
                        ? search.all(Long.MAX_VALUE)
                        : search.own(Long.MAX_VALUE))
                .stream().filter(job -> states.contains(job.state())).toList();
        if (signal == Signals.KILL) cancel(query, search, jobs);
        else jobs.forEach(job -> signal(query, job, signal));
        if (!search.unknownIds().isEmpty()) throw SlurmCommands.noSuchJob(search.unknownIds());
        return "";
    }

    private static void cancel(SlurmQuery query, JobSearch search, List<SlurmJob> jobs) {
        boolean picksTasks = query.has("--state") || query.has("--nodelist");
        Map<JobId, BitSet> tasks = new LinkedHashMap<>();
        for (SlurmJob job : jobs) {
            boolean hasAllTasks = !picksTasks || job.summary().started() == null;
            if (!job.isOfArray() || (search.namesWhole(job) && hasAllTasks)) continue;
            BitSet its = tasks.computeIfAbsent(job.summary().id(), any -> new BitSet());
            if (job.unstarted() != null) its.or(job.unstarted());
            else its.set(job.run().task());
        }
        tasks.forEach(query.pool::cancelTasks);
        query.pool.cancel(jobs.stream()
                .map(job -> job.summary().id())
                .filter(id -> !tasks.containsKey(id))
                .distinct()
                .toList());
    }

    private static void signal(SlurmQuery query, SlurmJob job, int number) {
        if (job.state() != SlurmState.RUNNING) return;
        JobId id = job.summary().id();
        if (query.has("--batch") || query.has("--full"))
            query.pool.signal(id, job.run().task(), number, true);
        if (!query.has("--batch")) query.pool.signal(id, job.run().task(), number, false);
    }
}
