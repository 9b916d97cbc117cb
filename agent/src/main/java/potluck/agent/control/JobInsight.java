package potluck.agent.control;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import potluck.coordinator.JobQueries;
import potluck.coordinator.watch.Watches;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.Text;
import potluck.core.ranks.RankState;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.host.SystemFiles;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.Profile;
import potluck.protocol.local.Request;
import potluck.protocol.local.StepView;

/** Answers the commands that look into one of this node's own jobs. */
public final class JobInsight {
    private static final int MAX_STATUS = 255;
    private static final int MAX_PLACES_NAMED = 8;

    private final JobQueries queries;
    private final Watches watches;

    public JobInsight(JobQueries queries, Watches watches) {
        this.queries = queries;
        this.watches = watches;
    }

    private JobId running(String prefix, String problem) {
        JobSummary job = queries.findOwn(prefix);
        if (job.hasEnded() || job.state().equals("waiting"))
            throw Failure.cannot(
                            problem + " job " + job.id(),
                            job.hasEnded() ? "it has ended" : "it has not started",
                            "see `potluck why " + job.id() + "`")
                    .exception();
        return job.id();
    }

    static String places(JobSummary job) {
        int more = job.nodes().size() - MAX_PLACES_NAMED;
        return job.nodes().stream()
                        .limit(MAX_PLACES_NAMED)
                        .map(place -> place.name() + ":" + place.slots())
                        .collect(Collectors.joining(" "))
                + (more > 0 ? " and " + more + " more" : "");
    }

    String why(JobSummary job) {
        String state = switch (job.state()) {
            case "waiting" -> "is waiting: it " + Objects.requireNonNullElse(job.reason(), "is asking for slots");
            case "running" -> "is running on " + places(job) + (job.reason() == null ? "" : "; it " + job.reason());
            case "idle" -> "holds " + places(job) + ", and no step is running there";
            case "done" -> "is done, with status 0";
            case "cancelled" -> "was cancelled";
            default -> "failed, with status " + job.exitCode();
        };
        StringBuilder text = new StringBuilder(Text.printable("Job " + job.id() + " " + state + ".") + "\n");
        if (job.tasks() != null)
            text.append("It has ").append(job.tasks().describe()).append(".\n");
        if (job.failure() != null) text.append(job.failure().render());
        // The failure of a job that ran out of time has its deadlock already.
        Optional<Failure> deadlock =
                Objects.equals(job.exitCode(), ExitStatus.TIMED_OUT) ? Optional.empty() : deadlockOf(job);
        if (deadlock.isPresent()) text.append(deadlock.get().render());
        else if (job.state().equals("running"))
            text.append("If it seems stuck, `potluck ranks --stacks " + job.id() + "` shows where its ranks are.\n");
        queries.notesOnFiles(job.id()).forEach(line -> text.append(line).append('\n'));
        return text.toString();
    }

    List<StepView> ranks(String prefix, boolean stacks) {
        return watches.view(
                running(prefix, "cannot show the ranks of"), stacks ? RankState.Depth.STACK : RankState.Depth.GLANCE);
    }

    List<Profile> profiles(String prefix, boolean mayBeEmpty) {
        JobSummary job = queries.findOwn(prefix);
        List<Profile> profiles = watches.profiles(job.id());
        if (!profiles.isEmpty() || mayBeEmpty) return profiles;
        throw Failure.cannot(
                        "job " + job.id() + " has no profile",
                        job.hasEnded()
                                ? "it ran without --profile, or without the observer"
                                : "no rank that is observed has got past MPI_Init",
                        job.hasEnded() ? "run it again with --profile" : "see `potluck ranks " + job.id() + "`")
                .exception();
    }

    /** None for another node's job. */
    private Optional<Failure> deadlockOf(JobSummary job) {
        return job.hasEnded()
                ? watches.lastDeadlockOf(job.id()).filter(any -> !job.state().equals("done"))
                : watches.deadlockIn(job.id());
    }

    /** Blocks until the command has ended, and gives its status. */
    int exec(Request.Exec request, Connection command) throws IOException {
        JobId job = running(request.job(), "cannot run a command in");
        try {
            return watches.visit(job, request.node(), (far, end) -> relay(command, far, end));
        } catch (IOException e) {
            throw Failure.cannot(
                            "lost the command on " + request.node(),
                            e instanceof EOFException ? "the job's ranks there have ended" : Causes.of(e),
                            "see `potluck why " + job + "`")
                    .exception();
        }
    }

    static int relay(Connection command, FrameStream far, Closeable end) throws IOException {
        command.listen(
                frame -> {
                    try {
                        far.write(frame.kind(), frame.payload());
                    } catch (IOException e) {
                        // The reader finds the same.
                    }
                },
                () -> Quietly.close(end));
        while (true) {
            Frame frame = far.read();
            switch (frame.kind()) {
                case LocalSocket.STDOUT, LocalSocket.STDERR, LocalSocket.WANT_STDIN, LocalSocket.RESULT ->
                    command.frames().write(frame.kind(), frame.payload());
                case LocalSocket.VERSION -> {}
                case LocalSocket.EXIT -> {
                    return (int) Math.min(MAX_STATUS, SystemFiles.numberField(frame.text(), ""));
                }
                default -> throw new ProtocolException("a frame of an unknown kind");
            }
        }
    }
}
