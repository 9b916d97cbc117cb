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
import potluck.core.reservation.Attempt;
import potluck.dialect.JobCalls;
import potluck.protocol.local.Invocation;
import potluck.protocol.spec.JobSpec;

/** What a job's journal says that it had done when its agent ended. */
final class JobPast {
    private final Map<JobId, JobJournal.Reserved> holding = new LinkedHashMap<>();
    private JobJournal.@Nullable Submitted submitted;
    private @Nullable Invocation invocation;
    private JobJournal.@Nullable Detached detached;
    private @Nullable Attempt last;

    private int launches;
    private int comebacks;
    private int lanes;
    private boolean running;
    private boolean ranksEnded;

    JobPast(List<JobJournal.Entry> entries) {
        entries.forEach(this::add);
    }

    private void add(JobJournal.Entry entry) {
        if (entry instanceof JobJournal.Submitted first) submitted = first;
        else if (entry instanceof JobJournal.Accepted accepted) invocation = accepted.invocation();
        else if (entry instanceof JobJournal.Detached terms) detached = terms;
        else if (entry instanceof JobJournal.Released released) holding.remove(released.allocation());
        else if (entry instanceof JobJournal.RanksEnded) ranksEnded = true;
        else if (entry instanceof JobJournal.CameBack) comebacks++;
        else if (entry instanceof JobJournal.Launched) {
            launches++;
            running = true;
        } else if (entry instanceof JobJournal.Requeued) {
            running = false;
            ranksEnded = false;

        } else if (entry instanceof JobJournal.Reserved reserved) {
            holding.put(reserved.attempt().job(), reserved);
            last = reserved.attempt();
            lanes = Math.max(lanes, LaneIds.countUpTo(last.job()));
        }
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

    int launches() {
        return launches;
    }

    /** How often it has been started again because its agent had ended under it. */
    int comebacks() {
        return comebacks;
    }

    int lanes() {
        return lanes;
    }

    boolean wasRunning() {
        return running;
    }

    /** To run it again would be to run it twice. */
    boolean ranksHadEnded() {
        return ranksEnded;
    }
}
