/** What a job shows, and whom to. */
@NullMarked
package potluck.agent.job.output;

import org.jspecify.annotations.NullMarked;
