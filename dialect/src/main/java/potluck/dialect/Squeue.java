package potluck.dialect;

import java.time.Duration;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Lists the pool's jobs. */
final class Squeue {
    /** For how long a job that has ended can still be listed. */
    static final Duration RECENT = Duration.ofMinutes(5);

    static final OptionTable OPTIONS = SlurmQuery.table(
                    "-r,--array -o,--format= -O,--Format= -j,--jobs= -l,--long --me -n,--name= -w,--nodelist= -h,--noheader"
                            + " -S,--sort= --start -t,--states= -u,--users,--user=",
                    "-A,--account= -a,--all --array-unique --hide -L,--licenses= --noconvert -p,--partition= -P,--priority"
                            + " -q,--qos= -R,--reservation= --sibling")
            .with("-i,--iterate=", SlurmQuery.refused("use `watch squeue`"))
            .with("-s,--steps?", SlurmQuery.refused("`potluck ranks JOB` shows a job's steps"))
            .with("--json --yaml", SlurmQuery.refused("use `potluck jobs --json`"));

    private static final String USUAL = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
    private static final String LONG = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
    private static final String START = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";

    private Squeue() {}

    static String answer(SlurmQuery query) {
        query.requireNoOperands("name jobs with -j");
        Listing<SlurmJob> listing = query.chosenFormat(JobFields.ALL, "SQUEUE")
                .orElseGet(() ->
                        JobFields.ALL.ofLetters(query.has("--start") ? START : query.has("--long") ? LONG : USUAL));
        Set<SlurmState> states = query.list("--states")
                .map(SlurmState::named)
                .orElse(EnumSet.range(
                        SlurmState.PENDING, query.has("--start") ? SlurmState.PENDING : SlurmState.RUNNING));
        List<String> ids = query.list("--jobs").orElse(List.of());
        JobSearch search = new JobSearch(query, ids);
        List<SlurmJob> jobs = search
                .all(
                        states.stream().anyMatch(SlurmState::hasEnded)
                                ? query.times.nowMillis() - RECENT.toMillis()
                                : Long.MAX_VALUE)
                .stream()
                .filter(job -> states.contains(job.state()))
                .flatMap(job -> query.has("--array") ? JobSearch.oneByOne(job) : Stream.of(job))
                .sorted(query.list("--sort")
                        .map(JobFields.ALL::order)
                        .orElse(Comparator.comparing(job -> job.state().code)))
                .toList();
        if (ids.size() == 1 && !search.unknownIds().isEmpty()) throw SlurmCommands.noSuchJob(ids);
        boolean hasHeader = !query.has("--noheader");
        return (hasHeader && query.has("--long") ? query.times.heading() : "") + listing.plain(jobs, hasHeader);
    }
}
