package potluck.core.allocation;

import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.reservation.Demand;

/** The nodes that a job may use. No method blocks. */
public interface Candidates {
    Demand demand();

    /** {@code node} had a part in the latest attempt, and failed it. */
    void leaveOut(NodeId node, Failure failure);

    /** Whether the job fits in the pool without the nodes that have failed it. */
    boolean othersCanServe();

    /** How many other machines the pool had at the latest attempt, if none has been heard for seconds; otherwise 0. */
    int machinesOutOfReach();
}
