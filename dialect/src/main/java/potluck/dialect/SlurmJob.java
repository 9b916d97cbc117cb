package potluck.dialect;

import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.core.Signals;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;
import potluck.platform.RawPaths;
import potluck.protocol.local.JobSummary;

/**
 * What Slurm calls a job: one of the pool's, or one task of a batch array, or all of its tasks that have not started.
 *
 * @param run its task is {@link SlurmPool#WHOLE_JOB} unless it is one task
 * @param unstarted null unless it is those tasks
 */
record SlurmJob(
        SlurmPool pool,
        SlurmTimes times,
        JobSummary summary,
        boolean isOwn,
        Supplier<Optional<JobTerms>> terms,
        SlurmPool.TaskRun run,
        @Nullable BitSet unstarted) {

    SlurmJob part(SlurmPool.TaskRun itsRun, @Nullable BitSet itsUnstarted) {
        return new SlurmJob(pool, times, summary, isOwn, terms, itsRun, itsUnstarted);
    }

    boolean isOfArray() {
        return unstarted != null || run.task() != SlurmPool.WHOLE_JOB;
    }

    /** As in 12, 12_3 or 12_[4-9%2]. */
    String id() {
        return summary.id() + (!isOfArray() ? "" : unstarted == null ? "_" + tasks() : "_[" + tasks() + "]");
    }

    /** What its script finds in {@code SLURM_JOB_ID}. */
    String rawId() {
        return pool.expand(summary, run.task(), "%j");
    }

    String tasks() {
        if (unstarted == null) return isOfArray() ? Integer.toString(run.task()) : "N/A";
        return TaskList.format(unstarted) + throttle();
    }

    /** {@code unknown} stands for it in a job whose terms this node does not have. */
    <T> T asked(Function<JobTerms, T> what, T unknown) {
        return terms.get().map(what).orElse(unknown);
    }

    String name() {
        return Objects.requireNonNullElseGet(
                summary.name(), () -> summary.command().replaceFirst(".*/", ""));
    }

    /** Two machines may have users of one name, and neither's {@code -u} must find the other's jobs. */
    String user() {
        return summary.user() + (isOwn ? "" : "@" + summary.submitter());
    }

    SlurmState state() {
        if (run.outcome() != null) return SlurmState.after(run.outcome(), run.started() != null);
        return run.started() == null ? SlurmState.PENDING : SlurmState.RUNNING;
    }

    String reason() {
        return switch (state()) {
            case PENDING -> whyPending();
            case FAILED -> "NonZeroExitCode";
            case TIMEOUT -> "TimeLimit";
            case NODE_FAIL -> "NodeDown";
            default -> "None";
        };
    }

    private String whyPending() {
        String words = Objects.requireNonNullElse(summary.reason(), "");
        if (words.startsWith(JobSummary.IS_HELD)) return "JobHeldUser";
        if (words.startsWith(JobSummary.BEGINS_AT)) return "BeginTime";
        if (words.startsWith(JobSummary.STARTS_WHEN)) return "Dependency";
        boolean isThrottled = summary.tasks() != null
                && !throttle().isEmpty()
                && summary.tasks().running() >= TaskList.parse("0" + throttle()).atOnce();
        return isThrottled ? "JobArrayTaskLimit" : "Resources";
    }

    /** As in %2, or empty. */
    private String throttle() {
        return terms.get()
                .map(JobTerms::tasks)
                .orElse("")
                .replaceFirst("(?s)^[^%]*", "")
                .strip();
    }

    /** The status, and the signal that ended it. */
    String exitCode() {
        Outcome outcome = run.outcome();
        if (outcome == null || state() != SlurmState.FAILED) return "0:0";
        int signal = outcome.isOwnStatus() ? 0 : Signals.of(outcome.status());
        return signal == 0 ? outcome.status() + ":0" : "0:" + signal;
    }

    List<String> nodeNames() {
        return run.nodes().stream().map(JobSummary.Place::name).toList();
    }

    String nodeList() {
        return HostLists.compress(nodeNames());
    }

    int nodeCount() {
        return run.nodes().isEmpty()
                ? Math.max(1, asked(JobTerms::nodes, 1))
                : run.nodes().size();
    }

    int heldCpus() {
        return run.nodes().stream().mapToInt(JobSummary.Place::slots).sum();
    }

    int askedCpus() {
        return summary.n() * asked(JobTerms::cpusPerRank, 1);
    }

    Duration elapsed() {
        if (run.started() == null) return Duration.ZERO;
        long until = Objects.requireNonNullElse(run.ended(), times.nowMillis());
        return Duration.ofSeconds(Math.max(0, until / 1000 - run.started() / 1000));
    }

    Optional<Duration> limit() {
        return terms.get().map(JobTerms::limit);
    }

    /** What {@code written} makes of its limit. */
    String limit(Function<Duration, String> written) {
        return limit().map(written).orElse(terms.get().isPresent() ? "UNLIMITED" : "NOT_SET");
    }

    /** When it has ended or, at the latest, will. */
    @Nullable
    Long end() {
        Long started = run.started();
        if (run.ended() != null || started == null) return run.ended();
        return limit().map(limit -> started + limit.toMillis()).orElse(null);
    }

    String file(Function<JobTerms, String> pattern) {
        return asked(
                its -> pattern.apply(its).isEmpty()
                        ? ""
                        : RawPaths.text(RawPaths.resolve(
                                RawPaths.of(its.directory()), pool.expand(summary, run.task(), pattern.apply(its)))),
                "");
    }
}
