/** What this machine is and offers, and its clock, threads and helper programs. */
@NullMarked
package potluck.agent.host;

import org.jspecify.annotations.NullMarked;
