/** Finds what would break or slow a job, whom to blame for it, and how to mend it. */
@NullMarked
package potluck.agent.doctor;

import org.jspecify.annotations.NullMarked;
