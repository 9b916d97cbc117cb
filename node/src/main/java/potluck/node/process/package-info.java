/** A job's processes on one node: starting them, their streams, their confinement and their end. */
@NullMarked
package potluck.node.process;

import org.jspecify.annotations.NullMarked;
