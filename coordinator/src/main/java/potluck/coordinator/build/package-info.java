/**
 * Builds a job's programs before it is submitted. The user's own command starts the compiler, which so has their terminal and
 * their limits. All of it happens on the thread that answers that command.
 */
@NullMarked
package potluck.coordinator.build;

import org.jspecify.annotations.NullMarked;
