/** When the person at this machine lends it. */
@NullMarked
package potluck.worker.volunteer;

import org.jspecify.annotations.NullMarked;
