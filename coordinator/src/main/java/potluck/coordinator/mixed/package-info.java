/**
 * Readies a job for nodes with another kind of processor, before it is submitted. What must be compiled for them is compiled on one
 * of them, by an ordinary job. All of it happens on the thread that answers the user's command.
 */
@NullMarked
package potluck.coordinator.mixed;

import org.jspecify.annotations.NullMarked;
