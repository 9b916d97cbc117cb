/**
 * What an agent writes down so that the next one can attach to a patient job's running processes.
 *
 * <p>A {@link potluck.coordinator.kept.KeptAllocation} is written before an attempt launches anything. A {@link
 * potluck.coordinator.kept.KeptStep} is written when all of a step's ranks have started. Each is deleted before its work
 * is told to end, so a record is there only while attaching is safe. A job's own queue writes them; the thread that
 * starts the agent reads them.
 */
@NullMarked
package potluck.coordinator.kept;

import org.jspecify.annotations.NullMarked;
