package potluck.core.allocation;

import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Event;

/** What the caller of {@link Lifecycle#step} must do, in order. All from {@link Prepare} to {@link Close} is about one attempt. */
public sealed interface AllocationEffect {
    /** Tell this node's reservations. */
    record Reserve(Event event) implements AllocationEffect {}

    /** Choose the network, publish the files, and send the orders. */
    record Prepare(Attempt attempt) implements AllocationEffect {}

    /** Every worker has the files. */
    record Prepared() implements AllocationEffect {}

    record Launch() implements AllocationEffect {}

    /** Every rank of the step has started. */
    record Launched() implements AllocationEffect {}

    /** The step has run for a while, or hangs: check that the network is still as it was tested. */
    record RetestNetwork() implements AllocationEffect {}

    record SignalRanks(int signal) implements AllocationEffect {}

    /** The warning that {@link Work} asks for. */
    record TimeIsShort() implements AllocationEffect {}

    /** End the step's processes on every node, after a grace. */
    record EndStep(long graceMillis) implements AllocationEffect {}

    /** Ask each worker for its results. */
    record Collect() implements AllocationEffect {}

    /** Wait no more for this worker. */
    record Disconnect(NodeId worker) implements AllocationEffect {}

    /** Put the results that have arrived in the user's directory. */
    record Deliver() implements AllocationEffect {}

    /** In place of {@link Deliver}: the job will run again, and must not start on what this attempt half wrote. */
    record SetAside() implements AllocationEffect {}

    /** All that the attempt's ranks wrote, on every node, is in the user's directory. */
    record ResultsSafe() implements AllocationEffect {}

    /** The work has failed because that node was out of reach, so whatever holds its slots has lost the node. */
    record CutOff(AttemptEvent.NodeLost loss) implements AllocationEffect {}

    /** A step will end with {@code outcome}, whatever its ranks and nodes do from now on. */
    record Doomed(Outcome outcome) implements AllocationEffect {}

    /** Let go of all that the attempt has. With {@code doubtNetwork}, test the network afresh next time. */
    record Close(boolean doubtNetwork) implements AllocationEffect {}

    /** The job waits for slots again. {@code ran} tells whether the attempt before started any rank. */
    record Requeued(boolean ran) implements AllocationEffect {}

    /** A line for the user, unless they asked for quiet. */
    record Inform(String line) implements AllocationEffect {}

    record Warn(String line) implements AllocationEffect {}

    /** What a launcher printed in a step that went well. */
    record LauncherWarned(String words) implements AllocationEffect {}

    /** Last, and exactly once. */
    record Ended(Outcome outcome) implements AllocationEffect {}
}
