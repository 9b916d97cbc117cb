package potluck.core.allocation;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Signals;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Timing;

/** One attempt at some work: has the workers ready, does the work, and collects the results. */
final class AllocationAttempt {

    private static final long NEVER = Long.MAX_VALUE;

    private enum Phase {
        PUBLISHING,
        STAGING,
        RUNNING,
        COLLECTING,
        DELIVERING,
        DELIVERED
    }

    private final Attempt attempt;
    private final RankMap ranks;
    private final Work work;
    private final long runningMillis;
    private final RunTime time;
    // When ranks that outlived an agent are out of time, although some worker has not been reached again.
    private final long resumeBy;
    private final Consumer<AllocationEffect> effects;
    // The workers that still owe something, and when each was last heard.
    private final Map<NodeId, Long> heardAt = new LinkedHashMap<>();
    private final Set<NodeId> unready = new HashSet<>();
    // The workers of which some results are not on this machine.
    private final Set<NodeId> unstored;
    private final Outages outages = new Outages();
    private Phase phase = Phase.PUBLISHING;
    private @Nullable Activity step;
    private boolean launched;
    private Outcome outcome = Outcome.SUCCESS;
    private @Nullable AttemptResult interruption;
    // Of a node that had sent its results. It takes nothing with it, but may be why the work has failed.
    private @Nullable AttemptResult lateLoss;
    // Once the ranks have been told to save.
    private AttemptResult.@Nullable Moved move;
    private long moveAt = NEVER;
    private long graceMillis = Work.GRACE_MILLIS;
    private long graceEnd = NEVER;
    private long connectionFailedAt = NEVER;
    private long stepEndedAt = NEVER;
    private boolean isComplete;
    private boolean deliversAll = true;
    private boolean doneWithSlots;

    /** {@code runningMillis} is negative unless its ranks have been running since before this agent started. */
    AllocationAttempt(
            AllocationEvent.Reserved reserved,
            Work work,
            long runningMillis,
            long nowMillis,
            Consumer<AllocationEffect> effects) {
        attempt = reserved.attempt();
        ranks = reserved.ranks();
        unstored = new HashSet<>(ranks.workers());
        this.work = work;
        this.runningMillis = runningMillis;
        time = new RunTime(work, reserved.maxRunMillis(), nowMillis - Math.max(0, runningMillis));
        if (runningMillis >= 0) time.launch(nowMillis - runningMillis);
        resumeBy = runningMillis < 0 ? NEVER : Math.max(time.endMillis(), nowMillis + Timing.WORKER_SILENCE_MILLIS);
        this.effects = effects;
    }

    Attempt attempt() {
        return attempt;
    }

    /** Whether no more will run in it. Freeing slots kills at once, so this waits for the ranks' grace. */
    boolean isDoneWithSlots() {
        return doneWithSlots;
    }

    /** Whether it is certain already that no attempt will follow. */
    boolean isFinal() {
        return interruption instanceof AttemptResult.Final;
    }

    /** Whether another attempt is to follow that uses up no retry. */
    boolean moves() {
        return work.moves() || interruption instanceof AttemptResult.Moved;
    }

    /** What it will end with, if that is certain already. */
    Optional<Outcome> doom() {
        return interruption instanceof AttemptResult.Final last ? Optional.of(last.outcome()) : Optional.empty();
    }

    boolean failedToLaunch() {
        return interruption == null && outcome.status() == ExitStatus.CANNOT;
    }

    void stop(AllocationEvent.Stop request) {
        interruption = new AttemptResult.Final(request.outcome());
        graceMillis = request.graceMillis();
    }

    void signal(int number) {
        if (isUnderWay()) effects.accept(new AllocationEffect.SignalRanks(number));
    }

    void apply(AttemptEvent event, long nowMillis) {
        if (event instanceof AttemptEvent.Ordered) {
            phase = Phase.STAGING;
            unready.addAll(ranks.workers());
            unready.forEach(worker -> heardAt.put(worker, nowMillis));
        } else if (event instanceof AttemptEvent.Obstructed obstructed) {
            interrupt(new AttemptResult.Obstructed(obstructed.obstacles()));
        } else if (event instanceof AttemptEvent.Heard heard) {
            Long before = heardAt.replace(heard.worker(), nowMillis);
            if (before != null && launched) outages.heard(heard.worker(), nowMillis - before, nowMillis);
        } else if (event instanceof AttemptEvent.ConnectionFailed) {
            connectionFailedAt = nowMillis;
        } else if (event instanceof AttemptEvent.WorkComplete) {
            isComplete = true;
        } else if (event instanceof AttemptEvent.ResultsStored stored) {
            unstored.remove(stored.worker());
        } else if (event instanceof AttemptEvent.WorkerReady ready) {
            unready.remove(ready.worker());
        } else if (event instanceof AttemptEvent.WorkerFailed failed) {
            onWorkerFailed(failed.worker(), failed.failure());
        } else if (event instanceof AttemptEvent.NodeLost lost) {
            onLost(lost.node(), lost.reason());
        } else if (event instanceof AttemptEvent.Recalled recall) {
            onRecalled(recall, nowMillis);
        } else if (event instanceof AttemptEvent.Requeue) {
            if (isUnderWay())
                interrupt(new AttemptResult.Moved(
                        ranks.submitter(), Objects.requireNonNull(Outcome.REQUEUED.failure()), true));
        } else if (event instanceof AttemptEvent.Broken broken) {
            deliversAll = false;
            fail(broken.failure());
        } else if (event instanceof AttemptEvent.StepDoomed doomed) {
            interrupt(new AttemptResult.Final(doomed.outcome()));
        } else if (event instanceof AttemptEvent.PathClosed closed) {
            if (isUnderWay()) fail(closed.failure());
        } else if (event instanceof AttemptEvent.InStep report) {
            if (step != null) step.apply(report.node(), report.event(), nowMillis);
        } else if (event instanceof AttemptEvent.WorkerDone done) {
            forget(done.worker(), nowMillis);
        } else if (event instanceof AttemptEvent.Undelivered undelivered) {
            deliversAll = false;
            onUndelivered(undelivered.failure());
        } else if (event instanceof AttemptEvent.Delivered) {
            phase = Phase.DELIVERED;
            if (deliversAll && unstored.isEmpty()) effects.accept(new AllocationEffect.ResultsSafe());
        } else {
            throw new AssertionError("unhandled event: " + event);
        }
    }

    private boolean isPreparing() {
        return phase == Phase.PUBLISHING || phase == Phase.STAGING;
    }

    /** A worker does not get to choose the exit status. */
    private void onWorkerFailed(NodeId worker, Failure said) {
        int status = said.status() == ExitStatus.TRY_AGAIN ? ExitStatus.TRY_AGAIN : ExitStatus.CANNOT;
        Failure failure =
                new Failure("on " + ranks.nameOf(worker) + ": " + said.problem(), said.cause(), said.remedy(), status);
        if (isPreparing()) obstruct(worker, failure);
        else fail(failure);
    }

    /** A job that has failed anyway keeps its own status. */
    private void onUndelivered(Failure failure) {
        // Another attempt would lack what this one saved.
        if (interruption instanceof AttemptResult.Moved || (interruption == null && outcome.equals(Outcome.SUCCESS))) {
            interruption = null;
            fail(failure);
            return;
        }
        String.join("\n", failure.problem(), failure.cause(), failure.remedy())
                .lines()
                .forEach(line -> effects.accept(new AllocationEffect.Warn(line)));
    }

    private void onLost(NodeId node, String reason) {
        Failure failure = lossOf(node, reason);
        AttemptResult loss = move != null ? move : new AttemptResult.Lost(node, failure);
        if (isPreparing()) obstruct(node, failure);
        else if (phase == Phase.RUNNING || heardAt.containsKey(node)) interrupt(loss);
        else if (phase == Phase.COLLECTING && lateLoss == null) lateLoss = loss;
    }

    private Failure lossOf(NodeId node, String reason) {
        return Failure.tryAgain(
                "lost the node " + ranks.nameOf(node),
                reason,
                "run the job again; with --retries N, potluck does that by itself");
    }

    /** What went wrong at {@code millis} is not the program's fault if a worker was out of reach then. */
    private void blameOutage(long millis) {
        if (interruption != null || move != null || work.kind() != Work.Kind.LAUNCHED) return;
        outages.around(millis).ifPresent(node -> {
            String reason =
                    "MPI cannot make a connection to a node that is out of reach, and the job failed during such a gap";
            interrupt(new AttemptResult.Lost(node, lossOf(node, reason)));
            effects.accept(new AllocationEffect.CutOff(new AttemptEvent.NodeLost(node, reason)));
        });
    }

    private void onRecalled(AttemptEvent.Recalled recall, long nowMillis) {
        if (!work.moves() || interruption != null || (launched && !isUnderWay())) return;
        Failure why = Failure.tryAgain(
                ranks.nameOf(recall.node()) + " is being taken back", recall.reason(), "run the job again");
        if (takesSignals()) save(recall.node(), why, nowMillis + Math.min(recall.graceMillis(), work.warningMillis()));
        else interrupt(new AttemptResult.Moved(recall.node(), why, hasRun()));
    }

    private boolean hasRun() {
        return launched || runningMillis >= 0;
    }

    private void save(NodeId from, Failure why, long byMillis) {
        moveAt = Math.min(moveAt, byMillis);
        if (move != null) return;
        move = new AttemptResult.Moved(from, why, true);
        effects.accept(new AllocationEffect.Inform(
                why.problem() + "; sending " + Signals.name(work.saveSignal()) + " so that the job can save itself"));
        effects.accept(new AllocationEffect.TimeIsShort());
    }

    /** The policy's limit would mean nothing if a job could go on after it. */
    private void warnOfTime() {
        if (work.moves() && time.isOwnLimitFirst())
            save(
                    ranks.submitter(),
                    new Failure(
                            "the job's time is nearly up",
                            time.exceeded().cause(),
                            "run the job again",
                            ExitStatus.TIMED_OUT),
                    time.endMillis());
        else if (move == null) effects.accept(new AllocationEffect.TimeIsShort());
    }

    /** A program that its warning has killed would never get further than this, and one that is complete need not. */
    private void moveUnlessFutile() {
        if (move != null
                && !isComplete
                && !(move.why().status() == ExitStatus.TIMED_OUT && Signals.of(outcome.status()) == work.saveSignal()))
            interrupt(move);
    }

    private void obstruct(NodeId node, Failure failure) {
        // No other node can take its place.
        if (ranks.isSandboxed() && node.equals(ranks.submitter())) fail(failure);
        else
            interrupt(
                    hasRun()
                            ? new AttemptResult.Moved(node, failure, true)
                            : new AttemptResult.Obstructed(List.of(new Obstacle(node, ranks.nameOf(node), failure))));
    }

    private void fail(Failure failure) {
        interrupt(new AttemptResult.Final(Outcome.failed(failure)));
    }

    private void interrupt(AttemptResult result) {
        if (interruption == null) interruption = result;
    }

    private void forget(NodeId worker, long nowMillis) {
        heardAt.remove(worker);
        if (step != null) step.apply(worker, new StepReport.Drained(), nowMillis);
    }

    /** Does whatever the events so far, or the time, call for. Null until the attempt is over. */
    @Nullable
    AttemptResult advance(long nowMillis, boolean mayRetry) {
        if (isPreparing()) {
            dropSilent(nowMillis);
            if (nowMillis >= resumeBy) fail(time.exceeded());
            if (interruption != null) return interruption;
            if (phase == Phase.PUBLISHING || !unready.isEmpty()) return null;
            phase = Phase.RUNNING;
            effects.accept(new AllocationEffect.Prepared());
        }
        if (phase == Phase.RUNNING && nowMillis >= moveAt) interrupt(Objects.requireNonNull(move));
        if (phase == Phase.RUNNING && nowMillis >= time.endMillis() && interruption == null) {
            graceMillis = time.graceMillis();
            fail(time.exceeded());
        }
        if (phase == Phase.RUNNING && connectionFailedAt != NEVER) blameOutage(connectionFailedAt);
        if (step != null) advanceStep(step, nowMillis);
        if (phase == Phase.RUNNING) launchOrCollect(nowMillis);
        if (takesSignals() && time.warnOnce(nowMillis)) warnOfTime();
        dropSilent(nowMillis);
        if (step != null && step.isEnding()) advanceStep(step, nowMillis);
        doneWithSlots = phase != Phase.RUNNING && (graceEnd == NEVER || nowMillis >= graceEnd);
        if (phase == Phase.COLLECTING && step == null && heardAt.isEmpty()) {
            phase = Phase.DELIVERING;
            if (lateLoss != null && !outcome.equals(Outcome.SUCCESS)) interrupt(lateLoss);
            boolean runsAgain = mayRetry && interruption instanceof AttemptResult.Lost;
            deliversAll &= !runsAgain;
            effects.accept(runsAgain ? new AllocationEffect.SetAside() : new AllocationEffect.Deliver());
        }
        if (phase != Phase.DELIVERED) return null;
        return interruption == null ? new AttemptResult.Final(outcome) : interruption;
    }

    private boolean isUnderWay() {
        return step != null && !step.runsNothingMore();
    }

    private boolean takesSignals() {
        return step != null && step.hasStarted() && isUnderWay();
    }

    private void advanceStep(Activity running, long nowMillis) {
        if (!running.isEnding()) {
            running.advance(nowMillis).ifPresent(this::fail);
            if (interruption == null && !running.isOver(nowMillis)) return;
            stepEndedAt = nowMillis;
            if (isFinal()) graceEnd = nowMillis + graceMillis;
            running.end(isFinal() ? graceMillis : 0);
        }
        if (!running.isDrained()) return;
        step = null;
        outcome = running.outcome();
        if (outcome.status() != 0 && work.patienceMillis() > 0) blameOutage(stepEndedAt);
        moveUnlessFutile();
        if (interruption == null && !running.warnings().isEmpty())
            effects.accept(new AllocationEffect.LauncherWarned(running.warnings()));
    }

    /** The results are asked for together with the end of the step, which saves a round trip. */
    private void launchOrCollect(long nowMillis) {
        if (isUnderWay()) return;
        if (interruption != null || launched) {
            phase = Phase.COLLECTING;
            effects.accept(new AllocationEffect.Collect());
        } else {
            launched = true;
            time.launch(nowMillis);
            step = work.kind() == Work.Kind.HOLDING
                    ? new Holding(ranks.submitter(), effects)
                    : new Step(ranks, work, effects, nowMillis);
            effects.accept(new AllocationEffect.Launch());
        }
    }

    /** While ranks run, leases tell when a worker is lost. Before and after, it must show signs of life. */
    private long allowedSilenceMillis() {
        long patient = Math.max(Timing.WORKER_SILENCE_MILLIS, work.patienceMillis());
        if (phase == Phase.STAGING) return patient;
        if (phase != Phase.COLLECTING) return NEVER;
        return interruption == null
                ? patient
                : interruption instanceof AttemptResult.Moved
                        ? Timing.WORKER_SILENCE_MILLIS
                        : Timing.INTERRUPTED_SILENCE_MILLIS;
    }

    private Optional<Map.Entry<NodeId, Long>> quietest() {
        if (allowedSilenceMillis() == NEVER) return Optional.empty();
        return heardAt.entrySet().stream().min(Map.Entry.comparingByValue());
    }

    private long silenceEndMillis() {
        return quietest()
                .map(worker -> worker.getValue() + allowedSilenceMillis())
                .orElse(NEVER);
    }

    private void dropSilent(long nowMillis) {
        while (nowMillis >= silenceEndMillis()) {
            NodeId worker = quietest().orElseThrow().getKey();
            onLost(
                    worker,
                    isPreparing()
                            ? "it does not answer on the job's connection"
                            : "it stopped answering before it had sent its results");
            forget(worker, nowMillis);
            effects.accept(new AllocationEffect.Disconnect(worker));
        }
    }

    long nextDeadlineMillis() {
        long deadline = Math.min(silenceEndMillis(), doneWithSlots ? NEVER : graceEnd);
        if (isPreparing()) deadline = Math.min(deadline, resumeBy);
        if (phase == Phase.RUNNING) deadline = Math.min(deadline, Math.min(moveAt, time.endMillis()));
        if (takesSignals()) deadline = Math.min(deadline, time.warningMillis());
        return step == null ? deadline : Math.min(deadline, step.nextDeadlineMillis());
    }
}
