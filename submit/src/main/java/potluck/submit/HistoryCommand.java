package potluck.submit;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Table;
import potluck.protocol.local.History;
import potluck.protocol.local.Request;
import potluck.protocol.local.RunOptions;

@Command(
        name = "history",
        description = "List the pool's finished jobs, and each submitter's total.",
        footerHeading = "%nExample:%n",
        footer = "  potluck history --since 2h")
final class HistoryCommand extends Subcommand {
    @Option(
            names = "--since",
            paramLabel = "DURATION",
            converter = RunOptions.DurationConverter.class,
            description = "Only those that ended within this time, such as 2h or 7d.")
    @Nullable
    Duration since;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public Integer call() {
        History history =
                agent.call(new Request.ListHistory(since == null ? 0 : Math.max(1, since.toMillis())), History.class);
        if (!history.silent().isEmpty())
            tell("potluck: some jobs may be missing, since these nodes do not answer: "
                    + String.join(", ", history.silent()));
        if (json) return printJson(history);
        if (history.jobs().isEmpty()) {
            tell(since == null ? "No job has finished." : "No job has finished in that time.");
            return 0;
        }
        Table jobs = new Table("ENDED", "JOB", "SUBMITTER", "STATE", "EXIT", "RANKS", "TIME", "PROGRAM");
        for (History.Entry job : history.jobs())
            jobs.row(
                    minuteOf(job.ended()),
                    job.id(),
                    job.submitter(),
                    job.state(),
                    job.exitCode(),
                    job.n(),
                    job.started() == null ? "" : Table.span(job.started(), job.ended()),
                    Objects.requireNonNullElse(job.name(), job.command()));
        Table totals = new Table("SUBMITTER", "JOBS", "FAILED", "SLOT TIME");
        for (History.Total total : history.submitters())
            totals.row(
                    total.submitter(),
                    total.jobs(),
                    total.failed(),
                    Table.span(0, Math.round(total.slotSeconds() * 1000)));
        System.out.print(jobs.text() + "\n" + totals.text());
        return 0;
    }
}
