/** Runs the reservation state machines of {@code core} in a live agent. */
@NullMarked
package potluck.node.reservation;

import org.jspecify.annotations.NullMarked;
