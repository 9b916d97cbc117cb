/** Clocks, threads and timers. */
@NullMarked
package potluck.platform.time;

import org.jspecify.annotations.NullMarked;
