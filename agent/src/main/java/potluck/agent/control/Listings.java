package potluck.agent.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import potluck.coordinator.JobQueries;
import potluck.core.Table;
import potluck.dialect.SlurmCommands;
import potluck.dialect.SlurmPool;
import potluck.platform.Json;
import potluck.platform.time.Clock;
import potluck.protocol.FrameStream;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.Request;

/** What {@code nodes}, {@code jobs}, {@code why} and Slurm's queries print. The agent writes it, so that the commands need start no JVM. */
public final class Listings {

    private static final int OUTPUT_CHUNK = 1 << 16;

    private final Clock clock;
    private final PoolReport report;
    private final JobQueries queries;
    private final ShownJobs shown;
    private final SlurmPool slurm;

    public Listings(Clock clock, PoolReport report, JobQueries queries, ShownJobs shown, SlurmPool slurm) {
        this.slurm = slurm;
        this.clock = clock;
        this.report = report;
        this.queries = queries;
        this.shown = shown;
    }

    /** Empty unless the words are plainly right. The Java command reads or explains all others. */
    static Optional<Request.Show> read(Invocation typed) {
        List<String> words = typed.arguments();
        boolean isPlain = words.size() == Set.copyOf(words).size()
                && switch (typed.verb()) {
                    case NODES -> words.stream().allMatch("--json"::equals);
                    case JOBS ->
                        Set.of("--json", "--all").containsAll(words)
                                || Set.of("--json", "-a").containsAll(words);
                    default -> words.size() == 1 && !words.get(0).startsWith("-");
                };
        return Optional.of(typed)
                .filter(any -> isPlain)
                .map(any -> new Request.Show(
                        typed.verb(),
                        words.contains("--json"),
                        words.contains("--all") || words.contains("-a"),
                        String.join("", words)));
    }

    void print(Request.Show request, FrameStream out) throws IOException {
        String text = switch (request.command()) {
            case NODES -> nodes(report.nodesCheaply(), request.json());
            case JOBS -> jobs(queries.list(request.all()), request.json());
            default -> shown.why(request.job());
        };
        if (text.isEmpty())
            out.write(
                    LocalSocket.STDERR,
                    request.all()
                            ? "No jobs.\n"
                            : "No job is waiting or running. --all also lists this node's finished ones.\n");
        print(text, out);
    }

    /** False if the command is to explain its own usage. */
    boolean printForSlurm(Invocation typed, FrameStream out) throws IOException {
        Optional<String> text = SlurmCommands.answer(typed, slurm);
        if (text.isPresent()) print(text.get(), out);
        return text.isPresent();
    }

    private static void print(String text, FrameStream out) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        for (int from = 0; from < bytes.length; from += OUTPUT_CHUNK)
            out.write(LocalSocket.STDOUT, bytes, from, Math.min(OUTPUT_CHUNK, bytes.length - from));
    }

    private static String nodes(List<NodeSummary> nodes, boolean json) {
        if (json) return Json.pretty(nodes) + "\n";
        Table table = new Table("NAME", "ADDRESS", "STATE", "SLOTS", "FREE", "ARCH", "PATH", "NOTES");
        for (NodeSummary node : nodes)
            table.row(
                    node.name(),
                    node.address(),
                    node.state(),
                    node.slots(),
                    node.free(),
                    node.arch(),
                    node.describePath(),
                    notes(node));
        return table.text();
    }

    private static String notes(NodeSummary node) {
        List<String> notes = new ArrayList<>();
        if (node.self()) notes.add("this node");
        if (node.owner()) notes.add("owner");
        if (!node.sandbox()) notes.add("no sandbox");
        if (!node.answering()) notes.add("not answering");
        if (!node.gpus().isEmpty()) notes.add(NodeSummary.describeGpus(node.gpus()));
        node.tags().forEach(tag -> notes.add("#" + tag));
        return String.join(", ", notes);
    }

    private String jobs(List<JobSummary> jobs, boolean json) {
        if (json) return Json.pretty(jobs) + "\n";
        Table table = new Table("JOB", "STATE", "RANKS", "SUBMITTER", "TIME", "EXIT", "PROGRAM", "NODES");
        for (JobSummary job : jobs) {
            long until = Objects.requireNonNullElseGet(job.ended(), clock::wallMillis);
            table.row(
                    job.id(),
                    job.state(),
                    job.n(),
                    job.submitter(),
                    job.started() == null ? "" : Table.span(job.started(), until),
                    Objects.toString(job.exitCode(), ""),
                    program(job),
                    JobInsight.places(job));
        }
        return jobs.isEmpty() ? "" : table.text();
    }

    private static String program(JobSummary job) {
        String name = job.name() == null || job.command().endsWith(job.name())
                ? job.command()
                : job.name() + " (" + job.command() + ")";
        return job.tasks() == null ? name : name + " [" + job.tasks().describe() + "]";
    }
}
