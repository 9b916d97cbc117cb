/** Authenticated connections between agents, all on one port. */
@NullMarked
package potluck.agent.network;

import org.jspecify.annotations.NullMarked;
