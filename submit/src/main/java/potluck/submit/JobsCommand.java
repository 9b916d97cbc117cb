package potluck.submit;

import java.util.Objects;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Table;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.Request;

@Command(
        name = "jobs",
        description = "List the pool's waiting and running jobs, oldest first.",
        footerHeading = "%nExample:%n",
        footer = "  potluck jobs --all")
final class JobsCommand extends Subcommand {
    @Option(
            names = {"-a", "--all"},
            description = "Also this node's finished jobs.")
    boolean all;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public Integer call() {
        JobSummary[] jobs = agent.call(new Request.ListJobs(all), JobSummary[].class);
        if (json) return printJson(jobs);
        if (jobs.length == 0) {
            tell(all ? "No jobs." : "No job is waiting or running. --all also lists this node's finished ones.");
            return 0;
        }
        Table table = new Table("JOB", "STATE", "RANKS", "SUBMITTER", "TIME", "EXIT", "PROGRAM", "NODES");
        for (JobSummary job : jobs) {
            long until = Objects.requireNonNullElseGet(job.ended(), System::currentTimeMillis);
            table.row(
                    job.id(),
                    job.state(),
                    job.n(),
                    job.submitter(),
                    job.started() == null ? "" : Table.span(job.started(), until),
                    Objects.toString(job.exitCode(), ""),
                    program(job),
                    places(job));
        }
        System.out.print(table.text());
        return 0;
    }

    private static String program(JobSummary job) {
        String name = job.name() == null || job.command().endsWith(job.name())
                ? job.command()
                : job.name() + " (" + job.command() + ")";
        return job.tasks() == null ? name : name + " [" + job.tasks().describe() + "]";
    }

    static String places(JobSummary job) {
        return job.nodes().stream()
                .map(place -> place.name() + ":" + place.slots())
                .collect(Collectors.joining(" "));
    }
}
