package potluck.agent.control;

import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.output.ProxyOutputStream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.JobQueries;
import potluck.coordinator.Showings;
import potluck.coordinator.watch.JobView;
import potluck.coordinator.watch.OwnJobs;
import potluck.coordinator.watch.Watches;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.RankTimeline;
import potluck.protocol.local.StepView;

/** Looks into a job, here if it is this node's, or else on its submitter's node if that shows it to this one. It answers such looks of others too. */
public final class ShownJobs implements OwnJobs {
    private static final char FAILED = 'f';
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(15);
    // A page says that its own agent is gone after 10 s.
    private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(6);
    private static final Pattern LINE_PART = Pattern.compile("[^\n\t]+");

    private enum Part {
        LOGS,
        LOGS_TO_THE_END,
        WHY,
        RANKS,
        STACKS,
        PAGE,
        TIMELINE,
        DEADLOCK;

        boolean isForPage() {
            return this == PAGE || this == TIMELINE || this == DEADLOCK;
        }
    }

    private record Asking(JobId job, Part part) {}

    private interface FrameTaker {
        void take(Frame frame) throws IOException;
    }

    private final PeerStreams streams;
    private final PolicyStore policy;
    private final JobQueries queries;
    private final JobInsight insight;
    private final Watches own;
    private final Showings showings;
    private final HandedJobCommands handed;

    public ShownJobs(
            PeerStreams streams,
            PolicyStore policy,
            JobQueries queries,
            JobInsight insight,
            Watches own,
            Showings showings,
            HandedJobCommands handed) {
        this.handed = handed;
        this.streams = streams;
        this.policy = policy;
        this.queries = queries;
        this.insight = insight;
        this.own = own;
        this.showings = showings;
        streams.serve(Purpose.SHOWN_JOB, this::serve);
    }

    /** With a null {@code node}, to the staff. */
    JobId show(String prefix, @Nullable NodeId node) throws IOException {
        JobId job = queries.findOwn(prefix).id();
        showings.add(new Showings.Showing(job, node));
        return job;
    }

    JobId hide(String prefix) throws IOException {
        JobId job = queries.findOwn(prefix).id();
        showings.remove(job);
        return job;
    }

    void replay(String prefix, boolean follow, FrameStream out) throws IOException, InterruptedException {
        JobQueries.Found job = queries.find(prefix);
        if (!job.isShown()) queries.replay(job.summary().id().value(), follow, out);
        else
            ask(
                    job,
                    follow ? Part.LOGS_TO_THE_END : Part.LOGS,
                    frame -> out.write(streamOf(frame), asText(frame.text())));
    }

    private static char streamOf(Frame frame) {
        return frame.kind() == LocalSocket.STDERR ? LocalSocket.STDERR : LocalSocket.STDOUT;
    }

    /** What another person's program has printed must not steer this terminal. */
    private static String asText(String lines) {
        return LINE_PART.matcher(lines).replaceAll(part -> Matcher.quoteReplacement(Text.printable(part.group())));
    }

    String why(String prefix) {
        JobQueries.Found job = queries.find(prefix);
        return job.isShown() ? asText(result(job, Part.WHY, String.class)) : insight.why(job.summary());
    }

    List<StepView> ranks(String prefix, boolean stacks) {
        JobQueries.Found job = queries.find(prefix);
        return job.isShown()
                ? List.of(result(job, stacks ? Part.STACKS : Part.RANKS, StepView[].class))
                : insight.ranks(job.summary().id().value(), stacks);
    }

    @Override
    public void pageIsOpen() {
        own.pageIsOpen();
    }

    @Override
    public Optional<Failure> deadlock(JobId job) {
        return forPage(job, Part.DEADLOCK, Failure[].class).stream()
                .findFirst()
                .or(() -> own.deadlockIn(job))
                .or(() -> handed.page(job, PAGE_TIMEOUT).map(JobView::step).map(StepView::deadlock));
    }

    @Override
    public Optional<JobView> view(JobId job) {
        return handed.page(job, PAGE_TIMEOUT)
                .or(() -> ownView(job))
                .or(() -> forPage(job, Part.PAGE, JobView[].class).stream().findFirst());
    }

    private Optional<JobView> ownView(JobId id) {
        return queries.ofThisNode().stream()
                .filter(job -> job.id().equals(id))
                .findFirst()
                .map(own::page);
    }

    @Override
    public List<RankTimeline> timelines(JobId job) {
        List<RankTimeline> shown = forPage(job, Part.TIMELINE, RankTimeline[].class);
        return shown.isEmpty() ? own.timelines(job) : shown;
    }

    /** Empty unless the job was shown to this node at the dashboard's last look, and its submitter answers. */
    private <T> List<T> forPage(JobId id, Part part, Class<T[]> type) {
        JobQueries.Found job = queries.latelyShown().get(id);
        try {
            return job == null ? List.of() : List.of(result(job, part, type));
        } catch (FailureException e) {
            return List.of();
        }
    }

    private <T> T result(JobQueries.Found job, Part part, Class<T> type) {
        List<T> results = new ArrayList<>();
        ask(job, part, frame -> {
            if (!results.isEmpty()) throw new ProtocolException("a second answer");
            results.add(Json.read(frame.payload(), type));
        });
        if (results.isEmpty()) throw lost(job, "it gave no answer");
        return results.get(0);
    }

    private void ask(JobQueries.Found job, Part part, FrameTaker taker) {
        try (PeerStream stream = streams.open(job.node(), Purpose.SHOWN_JOB)) {
            if (part != Part.LOGS_TO_THE_END) stream.readTimeout(part.isForPage() ? PAGE_TIMEOUT : ANSWER_TIMEOUT);
            stream.frames()
                    .write(
                            LocalSocket.REQUEST,
                            Json.write(new Asking(job.summary().id(), part)));
            while (true) {
                Frame frame = stream.frames().read();
                if (frame.kind() == LocalSocket.EXIT) return;
                if (frame.kind() == FAILED) {
                    Failure why = Json.read(frame.payload(), Failure.class);
                    throw Failure.cannot(why.problem(), why.cause(), why.remedy())
                            .exception();
                }
                taker.take(frame);
            }
        } catch (IOException e) {
            throw lost(job, Causes.of(e));
        }
    }

    private static FailureException lost(JobQueries.Found job, String cause) {
        return Failure.tryAgain(
                        "cannot look into job " + job.summary().id() + " on "
                                + job.summary().submitter(),
                        cause,
                        "see `potluck nodes`")
                .exception();
    }

    private void serve(PeerStream stream) throws IOException, InterruptedException {
        stream.readTimeout(ANSWER_TIMEOUT);
        Asking asking = Json.read(stream.frames().read().payload(), Asking.class);
        try {
            Runnable check = () -> requireShown(asking.job(), stream.peer().node());
            check.run();
            // The right may end while a log is followed.
            answer(asking, new FrameStream(stream.in(), new ProxyOutputStream(stream.out()) {
                @Override
                protected void beforeWrite(int length) {
                    check.run();
                }
            }));
            stream.frames().write(LocalSocket.EXIT);
        } catch (FailureException e) {
            stream.frames().write(FAILED, Json.write(e.failure()));
        }
    }

    private void requireShown(JobId job, NodeId viewer) {
        if (!showings.allow(job, viewer, policy.current()))
            throw Failure.cannot(
                            "cannot look into job " + job,
                            "its submitter does not show it to this node",
                            "ask them to run `potluck show " + job + "`")
                    .exception();
    }

    private void answer(Asking asking, FrameStream out) throws IOException, InterruptedException {
        String job = asking.job().value();
        if (asking.part().isForPage()) own.pageIsOpen();
        switch (asking.part()) {
            case LOGS, LOGS_TO_THE_END -> queries.replay(job, asking.part() != Part.LOGS, out);
            case WHY -> send(insight.why(queries.findOwn(job)), out);
            case RANKS, STACKS -> send(insight.ranks(job, asking.part() == Part.STACKS), out);
            case PAGE -> send(ownView(asking.job()).stream().toList(), out);
            case DEADLOCK -> send(own.deadlockIn(asking.job()).stream().toList(), out);
            case TIMELINE -> send(own.timelines(asking.job()), out);
        }
    }

    private static void send(Object result, FrameStream out) throws IOException {
        out.write(LocalSocket.RESULT, Json.write(result));
    }
}
