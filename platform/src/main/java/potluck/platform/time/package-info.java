/**
 * This package has potluck's clock, threads and timers. Nothing else reads the system's time or makes a thread.
 *
 * <p><b>Life cycle.</b> An agent is given one {@link potluck.platform.time.Scheduler} when its process starts, and
 * hands it to its parts, as their {@link potluck.platform.time.Clock} too. Closing it interrupts the tasks that run,
 * and drops later ones.
 *
 * <p><b>Threads.</b> {@link potluck.platform.time.Threads} makes them all. A scheduler has one for its timers, which
 * only hands tasks on, and a bounded pool with a thread for each task that runs. So any task may block. A {@link
 * potluck.platform.time.TaskQueue} keeps tasks in order.
 */
@NullMarked
package potluck.platform.time;

import org.jspecify.annotations.NullMarked;
