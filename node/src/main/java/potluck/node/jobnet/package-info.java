/**
 * This package gives a job's ranks a network: it probes paths, chooses interfaces, and leases ports.
 *
 * <p><b>Life cycle.</b> For each attempt {@link potluck.node.jobnet.NetworkChooser} gives a {@link
 * potluck.node.jobnet.JobNetwork}. It is one that the machines share, if {@link potluck.node.jobnet.NetworkPlanner}
 * finds one by {@link potluck.node.jobnet.Probes}, which it remembers for some minutes. Otherwise it is an overlay, of
 * which each node holds an {@link potluck.node.jobnet.OverlayEnd} until the attempt is over.
 *
 * <p><b>Threads.</b> Choosing blocks its caller, and each call of a probe borrows a thread at both ends. An overlay has
 * one thread on each node that sends, and packets are received on the threads that read the links. A slow peer borrows another; see
 * {@link potluck.node.jobnet.PacketQueue}.
 */
@NullMarked
package potluck.node.jobnet;

import org.jspecify.annotations.NullMarked;
