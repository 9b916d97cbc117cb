/** What a job is to run, with which files, and where. */
@NullMarked
package potluck.coordinator.plan;

import org.jspecify.annotations.NullMarked;
