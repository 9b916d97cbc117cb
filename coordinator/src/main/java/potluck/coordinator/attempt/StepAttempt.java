package potluck.coordinator.attempt;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.kept.KeptStep;
import potluck.coordinator.output.OutputMarks;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.Meeting;
import potluck.coordinator.plan.StepPlan;
import potluck.coordinator.plan.StepPlanner;
import potluck.coordinator.watch.Watches;
import potluck.core.NodeId;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;
import potluck.node.jobnet.OverlayEnd;
import potluck.node.jobnet.PortLeases;
import potluck.platform.Lazy;
import potluck.platform.time.Scheduler;
import potluck.protocol.process.ProcessSpec;
import potluck.share.content.Moment;
import potluck.share.serving.ServedFiles;

/** The one attempt at a step, on slots that an {@link AllocationRunner} holds. All ranks are started here. */
public final class StepAttempt extends AttemptRunner {
    /** {@code kept} if its processes outlive their agents. */
    private record Launched(StepPlan plan, StepRunner runner, boolean kept) {}

    private final OwnSites local;
    private final Watches watches;
    private final RankQuestions questions;
    // Among the steps of its allocation.
    private final int number;
    // What an earlier agent has launched, which this one only attaches to.
    private final @Nullable KeptStep earlier;
    final Moment editsFrom = Moment.now();

    // Only the queue of its lifecycle touches these.
    private @Nullable Launched launched;
    private boolean isEnding;

    StepAttempt(
            Scheduler scheduler,
            OwnSites local,
            Watches watches,
            RankQuestions questions,
            JobContext job,
            Attempt attempt,
            int number,
            @Nullable KeptStep earlier) {
        super(scheduler, job, attempt);
        this.local = local;
        this.watches = watches;
        this.questions = questions;
        this.number = number;
        this.earlier = earlier;
    }

    /** Whether it brings back its own results. If not, they come with those of its allocation. */
    public boolean ownsWorkers() {
        return prepared().ownsWorkers();
    }

    /** Starts the ranks. {@code variables} are theirs, and come after all others. */
    public Running launch(List<ProcessSpec.Variable> variables) throws IOException {
        job.output()
                .openFiles(
                        layout()::writerOf,
                        failure -> job.events().accept(new AllocationEvent.Stop(Outcome.failed(failure))));
        StagedWorkers staged = prepared().staged();
        KeptStep running = earlier;
        boolean kept = prepared().connected().survival().isKept();
        OutputMarks.Count marks = kept ? resources.add(job.output().countFrames(attempt())) : null;
        if (!kept) job.output().markAsUnkept();
        ToLongFunction<NodeId> framesHad = node -> running != null && marks != null ? marks.framesFrom(node) : -1;
        OwnSites.OwnSite site = ownSite(framesHad.applyAsLong(layout().self().id()));
        StepPlan plan = running != null
                ? running.plan()
                : new StepPlanner(
                                job.submission(),
                                layout(),
                                prepared().bundles(),
                                staged.workspace(),
                                variables,
                                meeting(site))
                        .plan(site::directory, prepared().hostfile());
        StepRunner step = resources.add(new StepRunner(
                scheduler,
                watches,
                questions,
                job,
                plan,
                site,
                host -> staged.on(host)
                        .step(
                                number,
                                host.ranks(),
                                framesHad.applyAsLong(host.runner().id())),
                marks,
                this::fromStep));
        launched = new Launched(plan, step, kept);
        resources.add(staged.route(number, step));
        Host first = layout().hosts().get(0);
        // Otherwise the port is on this machine's loopback already.
        if (!first.local() || (layout().overlay() && job.source().request().role() != JobRequest.Role.SCRIPT_HERE))
            for (int port : job.spec().launch().forwardedPorts())
                resources.add(new PortForward(scheduler, port, step.on(first)));
        step.launch();
        return step;
    }

    private Meeting meeting(OwnSites.OwnSite site) {
        Host first = layout().hosts().get(0);
        Supplier<Integer> ports = Lazy.of(() -> layout().runsAsUser(first)
                ? site.meetingPort()
                : prepared().staged().on(first).meetingPort());
        return new Meeting(prepared().connected().layout(), () -> ports.get() + number % PortLeases.MEETING_PORTS);
    }

    private OwnSites.OwnSite ownSite(long framesHad) {
        Connected connected = prepared().connected();
        // A script may need the Internet, and has no ranks to reach.
        OverlayEnd overlay = job.source().request().role() == JobRequest.Role.SCRIPT_HERE ? null : connected.overlay();
        return local.siteFor(
                connected.attempt(),
                number,
                overlay == null ? null : overlay.location(),
                connected.survival().terms(),
                framesHad);
    }

    /** Writes down what a later agent must know of a step whose ranks have all started. Input that is on its way would be lost, so this waits for its end. */
    public void keepStep(Work work, KeptStep.@Nullable Command command, Consumer<Scheduler.Task> queue) {
        Launched step = launched;
        if (step == null || !step.kept() || earlier != null || !job.kept().isKeeping()) return;

        StagedWorkers staged = prepared().staged();
        KeptStep record = new KeptStep(
                attempt(),
                prepared().connected().attempt(),
                number,
                step.plan(),
                work,
                scheduler.millis(),
                editsFrom.wallNanos(),
                staged.areOf(prepared().connected().attempt()) ? null : staged.asKept(),
                !ownsWorkers(),
                command);
        Runnable write = () -> {
            if (!isEnding) job.kept().write(attempt(), record);
        };
        if (!job.caller().isThere() && job.spec().streams().input() == null) write.run();
        else {
            var unused = step.runner().inputEnded().thenRun(() -> queue.accept(write::run));
        }
    }

    @Override
    Optional<ServedFiles> served() {
        return Optional.empty();
    }

    @Override
    void ending() {
        isEnding = true;
        super.ending();
    }

    /** The allocation hears of this too, since its later steps must not count on that worker. */
    @Override
    void disconnect(NodeId worker) {
        super.disconnect(worker);
        post(new AttemptEvent.NodeLost(worker, "it stopped answering during a step"));
    }
}
