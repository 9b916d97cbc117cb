package potluck.coordinator.watch;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.plan.Host;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.allocation.Outcome;
import potluck.core.ranks.FailedCall;
import potluck.core.ranks.RankLists;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankState.Depth;
import potluck.core.ranks.RankState.Phase;
import potluck.core.ranks.ShortReceive;
import potluck.core.ranks.Whereabouts;
import potluck.node.process.NodeStep;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.RankSummary;
import potluck.protocol.local.RankTimeline;
import potluck.protocol.local.StepView;
import potluck.protocol.spec.JobSpec;

/** What is known of one step's ranks, from its launch until its outcome. Any thread may call it. */
public final class StepWatch implements Closeable {
    // A host answers before it ends its ranks, so only one that is lost takes longer.
    private static final Duration WAIT_FOR_FIGURES = Duration.ofMillis(300);

    /** The step just before its hosts were told to end it. {@code gone} are the ranks that had ended by themselves. */
    private record Figures(CompletableFuture<RankLooks.Look> look, Set<Integer> gone) {}

    private final StepFacts facts;
    private final Function<Host, NodeStep> access;
    private final JobOutput output;
    private final Findings findings;
    private final EndedSteps past;
    private final SourceLines lines;
    private final DeadlockWatch deadlocks;
    private final Set<Integer> ended = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Crash> crashes = new ConcurrentHashMap<>();
    private final Scheduler.Timer checks;
    private final Consumer<StepWatch> onClose;
    private volatile @Nullable Failure deadlock;
    private volatile @Nullable CompletableFuture<RankLooks.Look> lastLook;
    private volatile RankLooks.@Nullable Look lastShown;
    private volatile @Nullable Figures figures;
    private volatile boolean ending;
    private volatile boolean sawTruncation;
    private final AtomicBoolean checkedEarly = new AtomicBoolean();
    private final Set<Failure> printedMistakes = ConcurrentHashMap.newKeySet();
    private final @Nullable StepClocks clocks;
    private final Set<Integer> succeeded = ConcurrentHashMap.newKeySet();

    StepWatch(
            Scheduler scheduler,
            StepFacts facts,
            Function<Host, NodeStep> access,
            JobOutput output,
            Findings findings,
            EndedSteps past,
            Consumer<StepWatch> onClose) {
        this.facts = facts;
        this.access = access;
        this.output = output;
        this.findings = findings;
        this.past = past;
        this.onClose = onClose;
        wholeTask().ifPresent(task -> past.taskStarted(facts.job(), task));
        lines = new SourceLines(facts.source(), scheduler.wallMillis());
        deadlocks = new DeadlockWatch(access, facts.layout().hosts());
        clocks = launch().trace() == null || facts.isScript()
                ? null
                : new StepClocks(scheduler, access, facts.layout().hosts());
        checks = isObserved() ? scheduler.every(DeadlockWatch.INTERVAL, this::check) : () -> {};
    }

    StepFacts facts() {
        return facts;
    }

    /** The task of an array that ends as this step does. A step of a task's script is only a part of one. */
    private Optional<Integer> wholeTask() {
        return Optional.ofNullable(facts.task()).filter(task -> facts.isScript() || !facts.isStepOfScript());
    }

    private boolean isObserved() {
        return facts.plan().observing().isObserved();
    }

    private void check() {
        if (ending || deadlock != null) return;
        deadlocks.check().ifPresent(found -> {
            lines.learn(found.ranks());
            Failure words = found.deadlock().explain(lines::where);
            String remedy = withAdvice(words, found.ranks());
            if (ending) return;
            String problem = (facts.task() == null ? "" : "task " + facts.task() + ": ") + words.problem();
            Failure known = Failure.cannot(problem, words.cause(), remedy);
            findings.saveDeadlock(facts.job(), known);
            deadlock = known;
            output.say(Failure.cannot(
                            problem,
                            words.cause(),
                            remedy + "\nthe job is left running; to end it: potluck cancel " + facts.job())
                    .render());
        });
        // Collective calls of different sizes can hang in a way that is no provable deadlock.
        if (launch().check() && deadlocks.standsStill() && !checkedEarly.getAndSet(true)) {
            RankLooks.Look look =
                    RankLooks.take(access, facts.layout().hosts(), Depth.END).join();
            lines.learn(look.ranks());
            conclusionOf(look).printMistakes();
        }
    }

    private StepConclusion conclusionOf(RankLooks.Look look) {
        return new StepConclusion(
                facts, look.ranks(), notices(look, Set.of()), lines, output, findings, printedMistakes);
    }

    public Optional<Failure> deadlock() {
        return Optional.ofNullable(deadlock);
    }

    public void rankEnded(int rank, boolean hasSucceeded) {
        if (rank < 0 || rank >= facts.size()) return;
        ended.add(rank);
        if (hasSucceeded) succeeded.add(rank);
    }

    /** Takes what a rank or the launcher has said on stderr. */
    public void heard(String words) {
        if (ShortReceive.isReportedIn(words)) sawTruncation = true;
    }

    public void crashed(Host host, RankState rank, boolean leavesCore) {
        if (host.has(rank.rank()) && rank.stack() != null)
            crashes.putIfAbsent(
                    rank.rank(), new Crash(rank, facts.nodeOf(rank.rank()).name(), host.local(), leavesCore));
    }

    /** Call this just before the hosts are told to end the step. Never blocks. */
    public void ending() {
        if (ending) return;
        ending = true;
        if (facts.isScript()) return;
        if (isObserved() && (launch().asksForReport() || succeeded.size() < facts.size())) {
            CompletableFuture<?> read = clocks == null ? CompletableFuture.completedFuture(true) : clocks.readAll();
            lastLook = RankLooks.take(access, facts.layout().hosts(), Depth.END).thenCombine(read, (look, any) -> look);
        }
        if (past.areWanted() || deadlock != null || launch().asksForReport()) {
            CompletableFuture<RankLooks.Look> asked = lastLook;
            figures = new Figures(asked != null ? asked : look(Depth.TOTALS), Set.copyOf(ended));
        }
    }

    private CompletableFuture<RankLooks.Look> look(Depth depth) {
        return isObserved()
                ? RankLooks.take(access, facts.layout().hosts(), depth)
                : CompletableFuture.completedFuture(unobserved());
    }

    private JobSpec.Launch launch() {
        return facts.source().request().spec().launch();
    }

    /** Blocks. */
    private RankLooks.Look lastLook() {
        CompletableFuture<RankLooks.Look> asked = lastLook;
        RankLooks.Look look = asked == null ? unobserved() : asked.join();
        lines.learn(look.ranks());
        return look;
    }

    /** Makes the reports that were asked for, and adds to the outcome what is known of its cause. It may block. */
    public Outcome conclude(Outcome outcome) {
        Outcome told = withCause(outcome);
        Figures last = figures;
        if (last != null) past.keep(facts.job(), viewAtEnd(last, outcome), told);
        wholeTask().ifPresent(task -> past.taskEnded(facts.job(), task, told));
        return told;
    }

    private Outcome withCause(Outcome outcome) {
        Optional<Failure> ofReports =
                launch().asksForReport() && !facts.isScript() ? report(outcome) : Optional.empty();
        Failure failure = outcome.failure();
        if (failure == null)
            return outcome.status() == 0 ? ofReports.map(Outcome::failed).orElse(outcome) : outcome;
        if (outcome.status() == ExitStatus.TIMED_OUT) return explainTimeLimit(outcome);
        if (sawTruncation && outcome.state().equals("failed") && outcome.status() != ExitStatus.TRY_AGAIN)
            return explained(outcome, ranks -> ShortReceive.explain(ranks, failure.status(), lines::where));
        if (crashes.isEmpty() && FailedCall.mayExplain(failure))
            return explained(outcome, ranks -> FailedCall.explain(failure, ranks, lines::where));
        return crashes.values().stream()
                .filter(crash -> crash.isBlamedBy(failure))
                .findFirst()
                .map(crash -> Outcome.failed(
                        crash.explain(failure, facts.source().request().origin(), lines)))
                .orElse(outcome);
    }

    /** Leaves any other outcome as it is. Call it after the step's end; it may block. */
    public Outcome explainTimeLimit(Outcome outcome) {
        Failure failure = outcome.failure();
        Failure stuck = deadlock;
        if (failure == null || outcome.status() != ExitStatus.TIMED_OUT) return outcome;
        return stuck != null
                ? outcome.inDeadlock(stuck)
                : explained(outcome, ranks -> Whereabouts.explain(failure, ranks, lines::where));
    }

    private Outcome explained(Outcome outcome, Function<List<RankState>, Optional<Failure>> explain) {
        List<RankState> ranks = lastLook().ranks();
        return explain.apply(ranks)
                .map(words -> Outcome.failed(
                        new Failure(words.problem(), words.cause(), withAdvice(words, ranks), words.status())))
                .orElse(outcome);
    }

    private String withAdvice(Failure words, List<RankState> ranks) {
        return words.remedy()
                + lines.adviceFor(ranks.stream().flatMap(RankState::places))
                        .map(advice -> "\n" + advice)
                        .orElse("");
    }

    private Optional<Failure> report(Outcome outcome) {
        StepConclusion end = conclusionOf(lastLook());
        if (launch().profile()) end.printProfile();
        String trace = launch().trace();
        Optional<Failure> unwritten =
                trace == null || clocks == null ? Optional.empty() : end.writeTrace(trace, clocks);
        if (outcome.status() != 0) unwritten.ifPresent(why -> output.warn(why.problem() + ": " + why.cause()));
        Optional<Failure> mistakes = launch().check() ? end.check(outcome) : Optional.empty();
        return unwritten.or(() -> mistakes);
    }

    /** Blocks. Empty unless it is traced, and a rank has begun. */
    Optional<RankTimeline> timeline() {
        if (clocks == null || !isObserved()) return Optional.empty();
        List<RankState> ranks = RankLooks.take(access, facts.layout().hosts(), Depth.TRACE)
                .join()
                .ranks();
        return Optional.of(new StepTrace(facts, ranks, clocks, lines))
                .filter(trace -> !trace.isEmpty())
                .map(StepTrace::timeline);
    }

    private RankLooks.Look unobserved() {
        return new RankLooks.Look(
                IntStream.range(0, facts.size()).mapToObj(RankState::unobserved).toList(), List.of());
    }

    /** Blocks. */
    StepView view(Depth depth) {
        RankLooks.Look look = look(depth).join();
        if (depth == Depth.TOTALS) lastShown = look;
        lines.learn(look.ranks());
        return view(
                look,
                rank -> summary(rank, ended.contains(rank.rank()) ? "exited" : null, depth == Depth.STACK),
                notices(look, ended));
    }

    /** Each rank has exited, has failed, or is as it was when it was stopped. */
    private StepView viewAtEnd(Figures last, Outcome outcome) {
        RankLooks.Look shown = lastShown;
        RankLooks.Look look = last.look()
                .copy()
                .completeOnTimeout(
                        shown != null ? shown : unobserved(), WAIT_FOR_FIGURES.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        if (outcome.status() == 0) return view(look, rank -> summary(rank, "exited", false), List.of());
        lines.learn(look.ranks());
        Function<Integer, String> howEnded = rank -> succeeded.contains(rank) ? "exited" : "failed";
        return view(
                look,
                rank -> summary(rank, last.gone().contains(rank.rank()) ? howEnded.apply(rank.rank()) : null, false),
                look.silent().stream()
                        .map(host -> host.runner().name() + " did not answer")
                        .toList());
    }

    private StepView view(RankLooks.Look look, Function<RankState, RankSummary> summary, List<String> notices) {
        return new StepView(
                facts.number(),
                facts.task(),
                facts.command(),
                look.ranks().stream().map(summary).toList(),
                deadlock,
                notices,
                Profiles.of(facts, look.ranks(), lines).orElse(null));
    }

    /** {@code end} is the state of a rank that has ended. */
    private RankSummary summary(RankState rank, @Nullable String end, boolean withStack) {
        boolean hasEnded = end != null;
        boolean isUnknown =
                facts.plan().usesMpi() && (rank.phase() == Phase.UNOBSERVED || rank.phase() == Phase.STEPPED_ASIDE);
        String state =
                end != null ? end : isUnknown ? "unknown" : rank.phase() == Phase.IN_MPI ? "in-mpi" : "computing";
        RankState.Call last = hasEnded || isUnknown ? null : rank.call();
        String where = last == null ? "" : lines.where(last.place());
        RankState.Call call = rank.phase() == Phase.IN_MPI ? last : null;
        RankState.Operation awaited = rank.awaited().stream()
                .filter(any -> call != null)
                .min(Comparator.comparing(each -> each.kind() == RankState.Kind.SEND))
                .orElse(null);
        List<String> stack = new ArrayList<>(hasEnded ? List.of() : Backtraces.of(rank, lines));
        Collections.reverse(stack);
        return new RankSummary(
                facts.number(),
                facts.task(),
                rank.rank(),
                facts.nodeOf(rank.rank()).name(),
                state,
                call == null ? null : call.name(),
                awaited == null || awaited.peer() < 0 ? null : awaited.peer(),
                awaited == null || awaited.tag() < 0 || awaited.kind() == RankState.Kind.COLLECTIVE
                        ? null
                        : awaited.tag(),
                call == null || where.isEmpty() ? null : where,
                call == null ? 0 : rank.nanosInCall() / 1e9,
                call != null || last == null ? null : last.describe(lines::where),
                withStack ? stack : null);
    }

    private List<String> notices(RankLooks.Look look, Set<Integer> ignored) {
        if (facts.isScript()) return List.of("this is the job's script, which has no step running now");
        if (!facts.plan().usesMpi())
            return List.of("the program does not use MPI, so nothing more is known of its ranks");
        if (!isObserved())
            return List.of("its ranks are not observed, since "
                    + facts.plan().observing().whyUnobserved());
        List<String> notices = new ArrayList<>();
        look.silent().forEach(host -> notices.add(host.runner().name() + " does not answer"));
        BiConsumer<Phase, String> tell = (phase, words) -> {
            List<Integer> ranks = look.ranks().stream()
                    .filter(rank -> rank.phase() == phase
                            && !ignored.contains(rank.rank())
                            && !look.silent().contains(facts.hostOf(rank.rank())))
                    .map(RankState::rank)
                    .toList();
            if (!ranks.isEmpty()) notices.add(RankLists.name(ranks) + ": " + words);
        };
        tell.accept(
                Phase.STEPPED_ASIDE,
                "the observer has stepped aside, for the program's own profiler or an MPI that it does not know");
        tell.accept(Phase.UNOBSERVED, "no MPI program has started there, or the observer cannot be loaded");
        lines.adviceFor(look.ranks().stream().flatMap(RankState::places)).ifPresent(notices::add);
        return notices;
    }

    Optional<Host> hostNamed(String node) {
        return facts.layout().hosts().stream()
                .filter(host -> host.parts().stream()
                        .anyMatch(part -> part.node().name().equals(node)))
                .filter(host -> IntStream.range(host.firstRank(), host.firstRank() + host.ranks())
                        .anyMatch(rank -> !ended.contains(rank)))
                .findFirst();
    }

    int visit(Host host, NodeStep.Visitor visitor) throws IOException {
        return access.apply(host).visit(visitor);
    }

    @Override
    public void close() {
        ending = true;
        checks.cancel();
        if (clocks != null) clocks.close();
        onClose.accept(this);
    }
}
