/** When the person at this machine lends it. */
@NullMarked
package potluck.agent.volunteer;

import org.jspecify.annotations.NullMarked;
