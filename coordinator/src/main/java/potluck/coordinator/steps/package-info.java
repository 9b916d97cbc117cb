/**
 * Shares out an allocation's slots among its steps: the program of {@code run}, those of a script, or the tasks of an array.
 *
 * <p>{@link potluck.coordinator.steps.HeldSlots} lasts for one attempt. A script runs on it, and each command of that script
 * asks for a step on the thread of its connection. The step waits for slots, and then runs on a queue of its own.
 */
@NullMarked
package potluck.coordinator.steps;

import org.jspecify.annotations.NullMarked;
