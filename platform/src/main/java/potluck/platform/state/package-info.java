/**
 * This package knows where an agent keeps its files, and how they are written.
 *
 * <p><b>Life cycle.</b> A {@link potluck.platform.state.Home} outlasts its agents, and {@link
 * potluck.platform.state.AgentLock} keeps it to one at a time. A {@link potluck.platform.state.StateFile} is replaced
 * whole, so a crash leaves it old or new. A {@link potluck.platform.state.PassingHome} is made for one job, and removed
 * after it.
 *
 * <p><b>Threads.</b> It starts none. A write blocks its caller.
 */
@NullMarked
package potluck.platform.state;

import org.jspecify.annotations.NullMarked;
