/**
 * This package runs a job's processes on one node: their start, their streams, their confinement and their end.
 *
 * <p><b>Life cycle.</b> A {@link potluck.node.process.NodeStep} is one node's part in one step. It gets its {@link
 * potluck.node.process.JobProcesses} from {@link potluck.node.process.Supervisors}, under a native supervisor that ends
 * them all together. {@link potluck.node.process.Supervision} says how long they last without their agent: until its
 * {@link potluck.node.process.Heartbeat} has failed for some seconds, or for as long as a patient job's lease. An agent
 * that restarts attaches to the supervisors that were kept.
 *
 * <p><b>Threads.</b> Each step has one thread that reads its supervisor's reports, and one that reads the ranks'
 * output. Only the second may be blocked, which holds the ranks back. Each heartbeat passes through the reservation
 * loop, so that a loop that has stalled sends none.
 */
@NullMarked
package potluck.node.process;

import org.jspecify.annotations.NullMarked;
