package potluck.dialect;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.protocol.spec.JobSpec;

/**
 * A command, understood.
 *
 * @param build the command of {@code --build}
 * @param image the value of {@code --image}
 * @param handTo the value of {@code --hand-to}
 * @param notices what the user should know of how it was understood
 */
public record JobCall(
        JobSpec spec,
        Answer answer,
        List<String> notices,
        @Nullable String build,
        @Nullable String image,
        @Nullable String handTo,
        Receipt receipt) {
    /** What the command prints of a job that it has detached. */
    public enum Receipt {
        ID,
        /** As {@code sbatch} does. */
        SENTENCE,
        NOTHING;

        public String of(JobId job) {
            return this == NOTHING ? "" : (this == SENTENCE ? "Submitted batch job " : "") + job + "\n";
        }
    }

    /** What the command does with its specification. */
    public enum Answer {
        /** Submits a job, and waits for it unless it is detached. */
        SUBMIT,
        /** Submits a detached job, and still waits for it. */
        SUBMIT_AND_WAIT,
        /** Starts a step of the job whose script has called it. */
        STEP,
        /** Only says what the job would do. */
        DRY_RUN
    }
}
