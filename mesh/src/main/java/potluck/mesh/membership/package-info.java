/**
 * This package knows who is in the pool, and carries small messages between its members.
 *
 * <p><b>Life cycle.</b> {@link potluck.mesh.membership.Membership} has {@link potluck.mesh.membership.MemberFinder}
 * find a member, exchanges {@link potluck.mesh.membership.Greetings} with it, and then joins the JGroups view through
 * {@link potluck.mesh.membership.Group}. The {@link potluck.mesh.membership.Roster} counts a node from its greeting on.
 * It drops one that leaves, or that {@link potluck.mesh.membership.StarHeartbeats} finds silent. Views that were apart
 * are merged when their members meet again.
 *
 * <p><b>Threads.</b> JGroups has a timer and a pool of at most 200 threads. Two timers of the scheduler follow the view
 * and the machine's network. A listener of the {@link potluck.mesh.membership.Messenger} may run on the thread that
 * reads a circuit, and a watcher of the roster runs under its lock, so neither may block. Each question is answered on
 * a borrowed thread, and may block.
 */
@NullMarked
package potluck.mesh.membership;

import org.jspecify.annotations.NullMarked;
