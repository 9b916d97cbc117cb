package potluck.agent.job;

import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.Signals;

/** How a job ended. {@code state} is as in {@link JobSummary}. */
public record Outcome(String state, int status, @Nullable Failure failure) {
    static final Outcome SUCCESS = new Outcome("done", 0, null);

    /** As a local program would end whose reader has gone: silently. */
    public static final Outcome STDOUT_CLOSED = new Outcome("cancelled", Signals.BROKEN_PIPE_STATUS, null);

    public static Outcome failed(Failure failure) {
        return new Outcome("failed", failure.status(), failure);
    }

    public static Outcome cancelled(String cause) {
        return new Outcome(
                "cancelled",
                ExitStatus.INTERRUPTED,
                new Failure(
                        "the job was cancelled", cause, "run it again if it is still wanted", ExitStatus.INTERRUPTED));
    }

    boolean isCancellation() {
        return state.equals("cancelled");
    }
}
