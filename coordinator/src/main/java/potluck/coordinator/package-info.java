/**
 * The submitter's side of a job, from its specification to its record.
 *
 * <p>{@link potluck.coordinator.Jobs} accepts a job on the thread of the command that asks for it, and writes its journal.
 * The job waits for the jobs before it, then for slots, runs, and ends by writing its record. When the agent ends first,
 * the job is ended, put off or left running, and {@link potluck.coordinator.JobRecovery} takes it up at the next start.
 *
 * <p>A job holds no thread while it waits. Each allocation, step and array has a queue on which its state machine runs,
 * and whatever blocks runs on a thread of its own and posts an event to that queue.
 */
@NullMarked
package potluck.coordinator;

import org.jspecify.annotations.NullMarked;
