/**
 * This package borrows nodes from batch systems: it submits jobs that start agents, follows them, and removes them.
 *
 * <p><b>Life cycle.</b> {@link potluck.recruit.Recruiter} makes a {@link potluck.recruit.Recruitment} for each order,
 * with an invite of its own, and submits it to a {@link potluck.recruit.BatchSystem}. Each batch job gets the {@link
 * potluck.recruit.Kit} and starts an agent, which leaves when {@link potluck.recruit.Departure} says so. A recruitment
 * is on disk until its last job has left the queue, so an agent that restarts goes on following it.
 *
 * <p><b>Threads.</b> Submitting blocks the thread of its command. While any job is in a queue, one timer asks the batch
 * system, and each delivery of a kit borrows a thread. On a recruit, one timer watches for the time to leave.
 */
@NullMarked
package potluck.recruit;

import org.jspecify.annotations.NullMarked;
