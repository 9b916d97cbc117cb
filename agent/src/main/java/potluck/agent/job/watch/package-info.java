/** Shows a job's submitter what its ranks do: where they are, deadlocks, crashes and profiles. */
@NullMarked
package potluck.agent.job.watch;

import org.jspecify.annotations.NullMarked;
