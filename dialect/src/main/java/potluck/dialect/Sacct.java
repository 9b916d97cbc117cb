package potluck.dialect;

import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Lists this node's jobs, finished or not. */
final class Sacct {
    static final OptionTable OPTIONS = SlurmQuery.table(
                    "-b,--brief --delimiter= -E,--endtime= -o,--fields,--format= -e,--helpformat -j,--jobs= -l,--long --name="
                            + " -N,--nodelist= -n,--noheader -p,--parsable -P,--parsable2 -S,--starttime= -s,--state= -u,--uid,--user=",
                    "-A,--accounts= -L,--allclusters -X,--allocations -a,--allusers -c,--completion -D,--duplicates"
                            + " --noconvert --units= -r,--partition= -q,--qos= --use-local-uid")
            .with(
                    "-x,--associations= -C,--constraints= -f,--file= -F,--flags= -g,--group,--gid= -i,--nnodes= -I,--ncpus= -R,--reason="
                            + " -K,--timelimit-max= -k,--timelimit-min= -T,--truncate -W,--wckeys= -B,--batch-script --env-vars",
                    SlurmQuery.refused("choose jobs with -j, --name, -s, -S and -E"))
            .with("--json --yaml", SlurmQuery.refused("use --parsable2, or `potluck jobs --all --json`"));

    private static final String USUAL = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
    private static final String BRIEF = "JobID,State,ExitCode";
    private static final String LONG =
            "JobID,JobIDRaw,JobName,Partition,NTasks,AllocCPUS,Elapsed,State,ExitCode,ReqMem,NodeList";

    private Sacct() {}

    static String answer(SlurmQuery query) {
        query.requireNoOperands("name jobs with -j");
        if (query.has("--helpformat")) return String.join("\n", JobFields.ALL.namesInAccounts()) + "\n";
        String format = query.value("--format")
                .or(() -> query.variable("SACCT_FORMAT"))
                .orElse(query.has("--brief") ? BRIEF : query.has("--long") ? LONG : USUAL);
        List<String> fields = SlurmQuery.items(format);
        if (fields.isEmpty()) throw BadOption.wrong("--format names no field", "see `sacct --helpformat`");
        Listing<SlurmJob> listing = JobFields.ALL.ofAccounts(fields);
        boolean hasHeader = !query.has("--noheader");
        if (!query.has("--parsable") && !query.has("--parsable2")) return listing.ruled(jobs(query), hasHeader);
        return listing.delimited(query.value("--delimiter").orElse("|"), !query.has("--parsable2"))
                .plain(jobs(query), hasHeader);
    }

    private static List<SlurmJob> jobs(SlurmQuery query) {
        // A job's line stands for its steps.
        JobSearch search = new JobSearch(
                query,
                query.list("--jobs").orElse(List.of()).stream()
                        .map(id -> id.replaceFirst("\\.\\w+$", ""))
                        .toList());
        Set<SlurmState> states = query.list("--state").map(SlurmState::named).orElse(EnumSet.allOf(SlurmState.class));
        long from = query.value("--starttime")
                .map(text -> query.times.parse(text, false))
                .orElseGet(() -> search.namesJobs() ? 0 : query.times.parse("today", false));
        long until = query.value("--endtime")
                .map(text -> query.times.parse(text, false) + 999)
                .orElse(Long.MAX_VALUE);
        return search.own(from).stream()
                .filter(job -> states.contains(job.state()) && job.summary().submitted() <= until)
                .filter(job -> !query.has("--state")
                        || Objects.requireNonNullElse(job.run().ended(), 0L) <= until)
                .toList();
    }
}
