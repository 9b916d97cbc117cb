/** What a job is to run, with which files, and where. */
@NullMarked
package potluck.agent.job.plan;

import org.jspecify.annotations.NullMarked;
