/** This node's own jobs, from the command line to the results. */
@NullMarked
package potluck.coordinator;

import org.jspecify.annotations.NullMarked;
