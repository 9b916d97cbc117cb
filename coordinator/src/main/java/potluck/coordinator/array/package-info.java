/** Arrays: many tasks as one job, which flow to whichever slots are free. */
@NullMarked
package potluck.coordinator.array;

import org.jspecify.annotations.NullMarked;
