/** Finds the software that a job needs from the submitter's machine. */
@NullMarked
package potluck.coordinator.software;

import org.jspecify.annotations.NullMarked;
