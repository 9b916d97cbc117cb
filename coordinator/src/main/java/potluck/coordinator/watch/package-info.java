/** Shows a job's submitter what its ranks do: where they are, deadlocks, crashes and profiles. */
@NullMarked
package potluck.coordinator.watch;

import org.jspecify.annotations.NullMarked;
