package potluck.coordinator;

import java.io.IOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.array.LaneIds;
import potluck.core.JobId;
import potluck.core.job.Milestone;
import potluck.core.job.Progress;
import potluck.core.reservation.Attempt;
import potluck.dialect.JobCalls;
import potluck.protocol.local.Invocation;
import potluck.protocol.spec.JobSpec;

/** What a job's journal says that it had done when its agent ended. */
final class JobPast {
    private final Map<JobId, JobJournal.Reserved> holding = new LinkedHashMap<>();
    private final Progress progress = new Progress();
    private JobJournal.@Nullable Submitted submitted;
    private @Nullable Invocation invocation;
    private JobJournal.@Nullable Detached detached;
    private @Nullable Attempt last;

    private int lanes;
    private @Nullable Boolean isHeld;

    JobPast(List<JobJournal.Entry> entries) {
        entries.forEach(this::add);
    }

    private void add(JobJournal.Entry entry) {
        if (entry instanceof JobJournal.Submitted first) submitted = first;
        else if (entry instanceof JobJournal.Accepted accepted) invocation = accepted.invocation();
        else if (entry instanceof JobJournal.Detached terms) detached = terms;
        else if (entry instanceof JobJournal.Held held) isHeld = held.isHeld();
        else if (entry instanceof JobJournal.Released released) holding.remove(released.allocation());
        else if (entry instanceof JobJournal.Reserved reserved) {
            holding.put(reserved.attempt().job(), reserved);
            last = reserved.attempt();
            lanes = Math.max(lanes, LaneIds.countUpTo(last.job()));
        }
        for (Milestone milestone : Milestone.values()) {
            if (entryOf(milestone).equals(entry)) progress.add(milestone);
        }
    }

    static JobJournal.Entry entryOf(Milestone milestone) {
        return switch (milestone) {
            case LAUNCHED -> new JobJournal.Launched();
            case RANKS_ENDED -> new JobJournal.RanksEnded();
            case REQUEUED -> new JobJournal.Requeued();
            case CAME_BACK -> new JobJournal.CameBack();
        };
    }

    /** When the job was submitted. Empty if a command was waiting for it, which has seen it fail. */
    OptionalLong lastingSince() {
        if (submitted != null)
            return submitted.spec().outlastsAgent() ? OptionalLong.of(submitted.submitted()) : OptionalLong.empty();
        return detached != null && invocation != null ? OptionalLong.of(detached.submitted()) : OptionalLong.empty();
    }

    /** Only for a job that has {@link #lastingSince}. */
    JobSpec spec(JobCalls calls) throws IOException {
        if (submitted != null) return submitted.spec();
        JobJournal.Detached terms = Objects.requireNonNull(detached);
        return calls.readAgain(Objects.requireNonNull(invocation), terms.script(), terms.tasks());
    }

    /** The attempts that may still have slots. */
    Collection<JobJournal.Reserved> holding() {
        return holding.values();
    }

    Optional<Attempt> lastAttempt() {
        return Optional.ofNullable(last);
    }

    /** Empty if that is as it was submitted. */
    Optional<Boolean> isHeld() {
        return Optional.ofNullable(isHeld);
    }

    Progress progress() {
        return progress;
    }

    int lanes() {
        return lanes;
    }
}
