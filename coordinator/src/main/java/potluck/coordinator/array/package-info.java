/**
 * Arrays: many tasks as one job, which flow to whichever slots are free.
 *
 * <p>{@link potluck.coordinator.array.ArrayRun} runs the state machine of {@code potluck.core.array} on one queue. Its lanes
 * post their events there from their own queues. A task is started on a thread of its own, since that reads files.
 */
@NullMarked
package potluck.coordinator.array;

import org.jspecify.annotations.NullMarked;
