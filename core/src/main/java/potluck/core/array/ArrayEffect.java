package potluck.core.array;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.allocation.Outcome;

/** What the caller of {@link ArrayJob#step} must do, in order. */
public sealed interface ArrayEffect {
    /** Have a new lane wait for slots, or take up one that {@link ArrayEvent.GoesOn}. */
    record Open(int lane) implements ArrayEffect {}

    /** End the lane, unless it has slots by now. */
    record Withdraw(int lane) implements ArrayEffect {}

    /** Start the task. This is all that a later agent must know of the lane; {@code returning} are its earlier tasks. */
    record Run(int lane, ArrayTask task, List<Integer> returning) implements ArrayEffect {}

    /** Bring the lane's files back, and end it. */
    record Finish(int lane) implements ArrayEffect {}

    record StopLane(int lane, Outcome outcome) implements ArrayEffect {}

    /** Write to the journal that the task need never run again. */
    record Settled(int task, int status) implements ArrayEffect {}

    /** Write to the journal that the task has succeeded and shown its output, though its files may yet be lost. */
    record Returning(int task) implements ArrayEffect {}

    record Failed(int task, Outcome outcome) implements ArrayEffect {}

    /** {@code tasks} is a list as {@code --array} takes it. */
    record RunsAgain(int count, String tasks) implements ArrayEffect {}

    /** Last, and exactly once. {@code stop} is what ended the array early, if anything did. */
    record Ended(@Nullable Outcome stop) implements ArrayEffect {}
}
