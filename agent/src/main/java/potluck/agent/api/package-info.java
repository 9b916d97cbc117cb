/** The agent's local API: all that the commands may use. */
@NullMarked
package potluck.agent.api;

import org.jspecify.annotations.NullMarked;
