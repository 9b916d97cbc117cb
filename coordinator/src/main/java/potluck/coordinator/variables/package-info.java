/** Which of the user's variables never leave the submitter's machine unless they are named. */
@NullMarked
package potluck.coordinator.variables;

import org.jspecify.annotations.NullMarked;
