/**
 * Checks a job, and has it wait for slots.
 *
 * <p>{@link potluck.coordinator.slots.JobChecker} runs on the thread of the command that submits the job. Each {@link
 * potluck.coordinator.slots.PoolRun} then lives on its own queue until its allocation ends, and hears there what the thread of
 * the reservations says of it.
 */
@NullMarked
package potluck.coordinator.slots;

import org.jspecify.annotations.NullMarked;
