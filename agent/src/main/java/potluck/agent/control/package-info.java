/**
 * This package serves the commands, on the agent's Unix socket.
 *
 * <p><b>Life cycle.</b> {@link potluck.agent.control.LocalServer} accepts a {@link potluck.agent.control.Connection}
 * and reads its one request. {@link potluck.agent.control.Requests} hands that to the part that answers it, and the
 * exit status ends the connection.
 *
 * <p><b>Threads.</b> One thread watches the socket and its connections with a selector. Reading and answering borrow a
 * thread of the scheduler, and may block. A command that waits for its job holds no thread.
 */
@NullMarked
package potluck.agent.control;

import org.jspecify.annotations.NullMarked;
