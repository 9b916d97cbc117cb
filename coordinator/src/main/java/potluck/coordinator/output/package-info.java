/** What a job shows, and whom to. */
@NullMarked
package potluck.coordinator.output;

import org.jspecify.annotations.NullMarked;
