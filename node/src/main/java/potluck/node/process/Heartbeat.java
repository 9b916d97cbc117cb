package potluck.node.process;

import java.time.Duration;
import java.util.function.Consumer;

/**
 * How an agent shows its supervisors that it is alive.
 *
 * @param timeout how long a supervisor waits for a beat before it kills its job
 * @param loop the thread that each beat passes through
 * @param onStall runs on {@code loop} when a supervisor has done so
 */
record Heartbeat(Duration timeout, Consumer<Runnable> loop, Runnable onStall) {
    private static final int BEATS_IN_TIMEOUT = 8;

    Duration interval() {
        return timeout.dividedBy(BEATS_IN_TIMEOUT);
    }
}
