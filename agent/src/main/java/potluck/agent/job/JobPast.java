package potluck.agent.job;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.agent.job.array.ArrayRun;
import potluck.agent.job.attempt.KeptLaunch;
import potluck.core.JobId;
import potluck.core.reservation.Attempt;
import potluck.protocol.local.Invocation;

/** What a job's journal says that it had done when its agent ended. */
final class JobPast {
    private final Map<JobId, JobJournal.Reserved> holding = new LinkedHashMap<>();
    private @Nullable Invocation invocation;
    private JobJournal.@Nullable Detached detached;
    private @Nullable Attempt last;
    private @Nullable KeptLaunch kept;
    private int launches;
    private int comebacks;
    private int lanes;
    private boolean running;
    private boolean ranksEnded;

    JobPast(List<JobJournal.Entry> entries) {
        entries.forEach(this::add);
    }

    private void add(JobJournal.Entry entry) {
        if (entry instanceof JobJournal.Accepted accepted) invocation = accepted.invocation();
        else if (entry instanceof JobJournal.Detached terms) detached = terms;
        else if (entry instanceof JobJournal.Released released) holding.remove(released.allocation());
        else if (entry instanceof JobJournal.Kept launch) kept = launch.launch();
        else if (entry instanceof JobJournal.RanksEnded) ranksEnded = true;
        else if (entry instanceof JobJournal.CameBack) comebacks++;
        else if (entry instanceof JobJournal.Launched) {
            launches++;
            running = true;
        } else if (entry instanceof JobJournal.Requeued) {
            running = false;
            ranksEnded = false;
            kept = null;
        } else if (entry instanceof JobJournal.Reserved reserved) {
            holding.put(reserved.attempt().job(), reserved);
            last = reserved.attempt();
            lanes = Math.max(lanes, ArrayRun.lanesUpTo(last.job()));
        }
    }

    Optional<Invocation> invocation() {
        return Optional.ofNullable(invocation);
    }

    /** Empty if a command was waiting for the job, which has seen it fail. */
    Optional<JobJournal.Detached> detached() {
        return Optional.ofNullable(detached).filter(any -> invocation != null);
    }

    /** The attempts that may still have slots. */
    Collection<JobJournal.Reserved> holding() {
        return holding.values();
    }

    Optional<Attempt> lastAttempt() {
        return Optional.ofNullable(last);
    }

    Optional<KeptLaunch> kept() {
        return Optional.ofNullable(kept);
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
