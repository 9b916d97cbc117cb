package potluck.core.allocation;

import java.util.Optional;
import potluck.core.Failure;
import potluck.core.NodeId;

/** What goes on in an attempt between its launch and the collection of its results. */
sealed interface Activity permits Step, Holding {
    void apply(NodeId node, StepEvent event, long nowMillis);

    /** Gives the failure if it has taken too long to start. */
    Optional<Failure> advance(long nowMillis);

    /** Whether there is something to take a signal. */
    boolean hasStarted();

    boolean isOver(long nowMillis);

    void end(long graceMillis);

    /** Whether {@link #end} has been called. */
    boolean isEnding();

    /** Whether every process has been told to end, so that results can be asked for. */
    boolean runsNothingMore();

    boolean isDrained();

    long nextDeadlineMillis();

    Outcome outcome();

    /** What its launcher printed, if that may still matter. */
    String warnings();
}
