/** What runs on the slots that an allocation holds: a script, and the steps that it starts. */
@NullMarked
package potluck.coordinator.steps;

import org.jspecify.annotations.NullMarked;
