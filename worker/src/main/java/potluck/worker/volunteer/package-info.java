/**
 * This package knows when the person at this machine lends it.
 *
 * <p><b>Life cycle.</b> {@link potluck.worker.volunteer.Availability} lives as long as its agent. It combines a pause,
 * the volunteer's hours, the {@link potluck.worker.volunteer.IdleSensor} and the {@link
 * potluck.worker.volunteer.StartCheck} into the state that this node tells the pool. When the machine is taken back,
 * its guests are ended, after a grace for those that can save themselves.
 *
 * <p><b>Threads.</b> Timers of the scheduler look at the machine, and commands pause it from their own threads. Taking
 * it back blocks, so a timer borrows another thread for that.
 */
@NullMarked
package potluck.worker.volunteer;

import org.jspecify.annotations.NullMarked;
