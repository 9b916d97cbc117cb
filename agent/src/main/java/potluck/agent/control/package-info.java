/** Serves the commands, on the agent's Unix socket. */
@NullMarked
package potluck.agent.control;

import org.jspecify.annotations.NullMarked;
