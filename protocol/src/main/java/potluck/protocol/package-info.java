/** Frames, in which everything crosses a process boundary. */
@NullMarked
package potluck.protocol;

import org.jspecify.annotations.NullMarked;
