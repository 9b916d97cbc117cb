package potluck.core.array;

import java.util.BitSet;
import potluck.core.allocation.Outcome;

/** What an {@link ArrayJob} is told. Lanes are known by their numbers. */
public sealed interface ArrayEvent {
    /** Before {@link Begin}: the journal has this {@link ArrayEffect.Settled} of an earlier agent. */
    record SettledEarlier(int task, int status) implements ArrayEvent {}

    /** The same for an {@link ArrayEffect.Returning}. */
    record ReturningEarlier(int task) implements ArrayEvent {}

    /** After those, and before {@link Begin}: a lane has outlived an earlier agent, as this {@link ArrayEffect.Run} left it. */
    record GoesOn(ArrayEffect.Run run) implements ArrayEvent {}

    record Begin() implements ArrayEvent {}

    /** The lane has slots, and stages its files. */
    record Placed(int lane) implements ArrayEvent {}

    /** The lane can run tasks. */
    record Ready(int lane) implements ArrayEvent {}

    /**
     * The lane runs nothing now.
     *
     * @param mustEnd whether its slots are being taken away
     * @param isWanted whether another job waits for its slots
     * @param mostRunMillis the pool's limit on a job's time, or 0
     */
    record Idle(int lane, boolean mustEnd, boolean isWanted, long mostRunMillis) implements ArrayEvent {}

    /** The lane's task has ended by itself. With {@code filesAreElsewhere}, they come back only when the lane ends. */
    record TaskEnded(int lane, Outcome outcome, boolean filesAreElsewhere) implements ArrayEvent {}

    /** All that the lane's tasks have written is in the user's directory. */
    record FilesSafe(int lane) implements ArrayEvent {}

    /** The lane has lost its slots, and waits for others. */
    record Requeued(int lane) implements ArrayEvent {}

    record LaneEnded(int lane, Outcome outcome) implements ArrayEvent {}

    /** The array is to be put off, and its lanes are told to save themselves. No task starts after this. */
    record Recalled() implements ArrayEvent {}

    /** None of {@code tasks} is to start from now on. */
    record Cancel(BitSet tasks, Outcome outcome) implements ArrayEvent {}

    record Stop(Outcome outcome) implements ArrayEvent {}
}
