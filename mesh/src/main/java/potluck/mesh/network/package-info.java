/**
 * This package has the connections between agents, and the streams on them.
 *
 * <p><b>Life cycle.</b> {@link potluck.mesh.network.Transport} lives as long as its agent. The first message or stream
 * for a peer makes a {@link potluck.mesh.network.Circuit}, for which {@link potluck.mesh.network.RouteFinder} gets a
 * {@link potluck.mesh.network.Link}: dialled, punched or relayed. The {@link potluck.mesh.network.Multiplexer} holds
 * what is not yet acknowledged, so streams outlive a link that breaks or is replaced by a better one. A circuit closes
 * an idle link, and gives up a peer that stays out of reach.
 *
 * <p><b>Threads.</b> Each listening socket has a thread, and so have the beacon, each link for reading, and each stream
 * while it is served. No thread is kept for writing; see {@link potluck.mesh.network.LinkWire}. One timer looks at the
 * deadlines of all circuits. What is called on the thread that reads a link must not block.
 */
@NullMarked
package potluck.mesh.network;

import org.jspecify.annotations.NullMarked;
