/** A job's life as state machines: its allocation, each attempt at it, and each step. Events go in, and effects come out. */
@NullMarked
package potluck.core.allocation;

import org.jspecify.annotations.NullMarked;
