/** What the ranks see as their directory. */
@NullMarked
package potluck.agent.job.workspace;

import org.jspecify.annotations.NullMarked;
