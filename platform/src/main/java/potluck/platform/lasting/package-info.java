/**
 * What outlives an agent: a native process that holds something of a job, the descriptors that it hands over, and the
 * notes that an agent leaves for the next.
 */
@NullMarked
package potluck.platform.lasting;

import org.jspecify.annotations.NullMarked;
