/** Arrays: many tasks as one job, which flow to whichever slots are free. */
@NullMarked
package potluck.agent.job.array;

import org.jspecify.annotations.NullMarked;
