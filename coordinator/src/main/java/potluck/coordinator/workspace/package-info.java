/** The files that an attempt publishes for its workers, and the results that come back from copies. */
@NullMarked
package potluck.coordinator.workspace;

import org.jspecify.annotations.NullMarked;
