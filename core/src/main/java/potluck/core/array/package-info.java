/**
 * An array's whole life, as a state machine with no thread, clock or file of its own.
 *
 * <p>An {@link potluck.core.array.ArrayJob} runs its tasks in lanes. A lane is one allocation of a task's size: it waits
 * for slots, runs task after task until its turn is over, brings their files back, and ends. A task is waiting, running,
 * returning (it has succeeded, and its files are still on another node), done or failed.
 */
@NullMarked
package potluck.core.array;

import org.jspecify.annotations.NullMarked;
