package potluck.coordinator.output;

import potluck.core.allocation.Outcome;

/** What a command that waits for a job or a step can do to it. No method blocks. */
public interface Attached {
    /** The first request to stop decides the outcome. */
    void stop(Outcome outcome);

    void signal(int number);
}
