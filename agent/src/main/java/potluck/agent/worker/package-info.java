/** This node's side of other nodes' jobs. */
@NullMarked
package potluck.agent.worker;

import org.jspecify.annotations.NullMarked;
