/** This node's side of other nodes' jobs. */
@NullMarked
package potluck.worker;

import org.jspecify.annotations.NullMarked;
