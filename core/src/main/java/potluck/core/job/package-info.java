/**
 * A job's whole life, across the agents of its node, with no thread, clock or file of its own.
 *
 * <p>A {@link potluck.core.job.JobLife} waits for the jobs before it, has a run, which is an allocation or an array, and
 * then ends or is put off until its agent is back. It has each {@link potluck.core.job.Milestone} written to the job's
 * journal. The next agent reads those into a {@link potluck.core.job.Progress}, which decides whether the job comes back.
 * Work that has ended by itself never runs again, and a job that was put off always comes back.
 */
@NullMarked
package potluck.core.job;

import org.jspecify.annotations.NullMarked;
