package potluck.core.allocation;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import potluck.core.Ending;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.WaitStatus;

/** One launch inside an allocation: watches its ranks, and decides when it is over. */
final class Step implements Activity {
    // After a rank fails, the others get a moment to finish what they were writing.
    private static final long AFTER_EXIT_MILLIS = 2000;
    private static final long AFTER_CRASH_MILLIS = 250;
    // A launcher can hang after its last rank has gone.
    private static final long AFTER_ALL_MILLIS = 3000;
    private static final long RETEST_AFTER_MILLIS = 3000;
    private static final long LAUNCH_DEADLINE_MILLIS = 120_000;
    private static final long NEVER = Long.MAX_VALUE;

    private final RankMap ranks;
    private final Consumer<AllocationEffect> effects;
    private final StepVerdict verdict;
    private final Set<NodeId> undrained;
    private final Map<NodeId, Ending> daemons = new LinkedHashMap<>();
    private final boolean outlastsFailures;
    private boolean hasLauncher;
    private long launchBy;
    private long retestAt;
    private long endAt = NEVER;
    private boolean ending;

    Step(RankMap ranks, Work work, Consumer<AllocationEffect> effects, long nowMillis) {
        this.ranks = ranks;
        hasLauncher = work.kind() == Work.Kind.LAUNCHED;
        outlastsFailures = work.outlastsFailures();
        this.effects = effects;
        verdict = new StepVerdict(ranks, work);
        undrained = new HashSet<>(ranks.workers());
        undrained.add(ranks.submitter());
        launchBy = nowMillis + LAUNCH_DEADLINE_MILLIS + work.patienceMillis();
        retestAt = hasLauncher && !ranks.workers().isEmpty() ? nowMillis + RETEST_AFTER_MILLIS : NEVER;
    }

    @Override
    public void apply(NodeId node, StepEvent event, long nowMillis) {
        if (event instanceof StepReport.RankStarted started && started.rank() < 0) {
            verdict.spawned(node, started.rank());
        } else if (event instanceof StepReport.RankEnded ended && ended.rank() < 0) {
            if (verdict.spawnedEnded(node, ended.rank(), ended.status())) afterEnd(ended.status(), nowMillis);
        } else if (event instanceof StepReport.RankStarted started) {
            if (!starts(node, started.rank()) || !verdict.rankStarted(started.rank())) return;
            launchBy = NEVER;
            effects.accept(new AllocationEffect.Launched());
        } else if (event instanceof StepReport.RankEnded ended) {
            if (starts(node, ended.rank())) onRankEnded(ended.rank(), ended.status(), nowMillis);
        } else if (event instanceof StepReport.Unfinalized left) {
            if (starts(node, left.rank())) onUnfinalized(left.rank(), nowMillis);
        } else if (event instanceof StepEvent.ServingPmi) {
            hasLauncher = false;
            verdict.servingPmi();
        } else if (event instanceof StepReport.AtBarrier waiting) {
            if (!starts(node, waiting.rank())) return;
            verdict.beganMpi(waiting.rank());
            verdict.missedByOthers().ifPresent(rank -> onUnfinalized(rank, nowMillis));
        } else if (event instanceof StepReport.Aborted abort) {
            if (!starts(node, abort.rank())) return;
            verdict.aborted(abort.rank(), abort.status());
            endBy(nowMillis + AFTER_CRASH_MILLIS);
        } else if (event instanceof StepEvent.DaemonEnded ended) {
            ranks.startedBy(node).ifPresent(machine -> onDaemonEnded(machine, ended.ending(), nowMillis));
        } else if (event instanceof StepEvent.LauncherEnded ended) {
            onLauncherEnded(ended.ending(), nowMillis);
        } else if (event instanceof StepEvent.WrongMpi) {
            verdict.sawWrongMpi();
        } else if (event instanceof StepReport.Drained) {
            undrained.remove(node);
        } else {
            throw new AssertionError("unhandled event: " + event);
        }
    }

    /** A node speaks only for its own ranks. */
    private boolean starts(NodeId node, int rank) {
        return ranks.startedBy(node).filter(machine -> machine.has(rank)).isPresent();
    }

    private void onRankEnded(int rank, WaitStatus status, long nowMillis) {
        verdict.rankEnded(rank, status);
        verdict.missedByOthers().ifPresent(missed -> onUnfinalized(missed, nowMillis));
        afterEnd(status, nowMillis);
    }

    private void onUnfinalized(int rank, long nowMillis) {
        if (ending) return;
        verdict.leftUnfinalized(rank);
        endBy(nowMillis + (hasLauncher ? AFTER_EXIT_MILLIS : AFTER_CRASH_MILLIS));
    }

    private void afterEnd(WaitStatus status, long nowMillis) {
        if (!status.succeeded() && !outlastsFailures)
            endBy(nowMillis + (status.signal() == 0 ? AFTER_EXIT_MILLIS : AFTER_CRASH_MILLIS));
        if (verdict.allEnded() && !verdict.hasSpawnedLeft()) endBy(nowMillis + AFTER_ALL_MILLIS);
    }

    private void onDaemonEnded(RankMap.MachineRanks machine, Ending how, long nowMillis) {
        // Hydra would wait for ever.
        if (verdict.daemonEnded(machine, how))
            endBy(nowMillis + (verdict.allStarted() ? AFTER_EXIT_MILLIS : AFTER_CRASH_MILLIS));
        daemons.put(machine.starter(), how);
        if (hasLauncher || daemons.size() < ranks.machines().size()) return;
        onLauncherEnded(
                daemons.values().stream()
                        .filter(each -> !each.status().succeeded())
                        .findFirst()
                        .orElse(how),
                nowMillis);
    }

    private void onLauncherEnded(Ending how, long nowMillis) {
        // A launcher that potluck itself has killed says nothing about the job.
        if (ending) return;
        verdict.launcherEnded(how);
        endBy(nowMillis);
    }

    private void endBy(long millis) {
        endAt = Math.min(endAt, millis);
    }

    @Override
    public Optional<Failure> advance(long nowMillis) {
        if (nowMillis >= retestAt) {
            retestAt = NEVER;
            effects.accept(new AllocationEffect.RetestNetwork());
        }
        if (nowMillis < launchBy) return Optional.empty();
        return Optional.of(
                Failure.cannot("mpiexec did not start every rank", "it was given two minutes", "run `potluck doctor`"));
    }

    @Override
    public boolean isOver(long nowMillis) {
        return nowMillis >= endAt;
    }

    @Override
    public void end(long graceMillis) {
        ending = true;
        effects.accept(new AllocationEffect.EndStep(graceMillis));
    }

    @Override
    public boolean isEnding() {
        return ending;
    }

    @Override
    public boolean runsNothingMore() {
        return ending;
    }

    @Override
    public boolean isDrained() {
        return undrained.isEmpty();
    }

    @Override
    public long nextDeadlineMillis() {
        return ending ? NEVER : Math.min(endAt, Math.min(launchBy, retestAt));
    }

    @Override
    public Outcome outcome() {
        return verdict.outcome();
    }

    @Override
    public String warnings() {
        return verdict.warnings();
    }

    @Override
    public boolean hasStarted() {
        return verdict.allStarted();
    }
}
