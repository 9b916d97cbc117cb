/** What the ranks see as their directory. */
@NullMarked
package potluck.coordinator.workspace;

import org.jspecify.annotations.NullMarked;
