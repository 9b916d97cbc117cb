package potluck.core.allocation;

import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.Signals;
import potluck.core.Text;

/** How a job ended. {@code state} is done, failed or cancelled. */
public record Outcome(String state, int status, @Nullable Failure failure) {
    public static final Outcome SUCCESS = new Outcome("done", 0, null);
    /** As a local program would end whose reader has gone: silently. */
    public static final Outcome STDOUT_CLOSED = new Outcome("cancelled", Signals.BROKEN_PIPE_STATUS, null);

    /** Of a job that is put off until its agent has started again. */
    public static final Outcome SUSPENDED = new Outcome("suspended", ExitStatus.TRY_AGAIN, null);

    /** Of a step or a task. */
    public static final Outcome SAVED = failed(
            Failure.tryAgain("it has saved itself, and is not finished", "its time was nearly up", "run it again"));

    /** Of a task that is to run again because its user says so. */
    public static final Outcome REQUEUED = failed(Failure.tryAgain(
            "it was requeued", "`scontrol requeue` was run", "run it again, if it has not started again by itself"));

    /** The problem of a job whose turn never came. */
    public static final String DID_NOT_RUN = "the job did not run";

    private static final String OWN_STATUS = "the program itself chose that status";

    public static Outcome failed(Failure failure) {
        return new Outcome("failed", failure.status(), failure);
    }

    public static Outcome exited(String who, int status) {
        return failed(
                new Failure(who + " exited with status " + status, OWN_STATUS, "see its own messages above", status));
    }

    public static Outcome cancelled(String cause) {
        return new Outcome(
                "cancelled",
                ExitStatus.INTERRUPTED,
                new Failure(
                        "the job was cancelled", cause, "run it again if it is still wanted", ExitStatus.INTERRUPTED));
    }

    /** Whether the program has failed with a status of its own choice. */
    public boolean isOwnStatus() {
        return failure != null && failure.cause().equals(OWN_STATUS);
    }

    /** More time would not help a job that has run out of it in {@code deadlock}. */
    public Outcome inDeadlock(Failure deadlock) {
        if (failure == null || status != ExitStatus.TIMED_OUT) return this;
        return failed(new Failure(
                failure.problem(),
                failure.cause() + ", but it was in a " + deadlock.problem().replaceFirst("^task \\d+: ", "") + "\n"
                        + deadlock.cause(),
                deadlock.remedy(),
                status));
    }

    /** For stderr. A plain non-zero exit is the program's business, and Ctrl-C the user's own doing: one line says enough. */
    public String render(boolean quiet) {
        if (failure == null) return "";
        if (state.equals("cancelled"))
            return "potluck: " + failure.problem() + ": " + Text.printable(failure.cause()) + "\n";
        if (!isOwnStatus()) return failure.render();
        return quiet ? "" : "potluck: " + failure.problem() + "\n";
    }
}
