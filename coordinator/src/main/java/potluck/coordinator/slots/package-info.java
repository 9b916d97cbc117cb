/** A job's way to its slots: which nodes it may use, the wait for them, and its life while it has them. */
@NullMarked
package potluck.coordinator.slots;

import org.jspecify.annotations.NullMarked;
