/**
 * This package puts together the agent, the daemon that runs on every node.
 *
 * <p><b>Life cycle.</b> {@link potluck.agent.AgentMain} takes the lock of the home. {@link potluck.agent.Startup}
 * checks the settings, takes a port and finds the pool. {@link potluck.agent.Agent} then builds every part, restores
 * leases and jobs, and opens the local socket. At its end {@link potluck.agent.WindDown} ends the jobs or puts them
 * off. An agent that stops says goodbye to the pool; one that restarts does not, so that its jobs go on.
 *
 * <p><b>Threads.</b> The main thread starts the agent and then waits. The thread "stop-agent" stops it when the JVM
 * ends, for a signal too. All parts share one scheduler, which is their clock as well.
 */
@NullMarked
package potluck.agent;

import org.jspecify.annotations.NullMarked;
