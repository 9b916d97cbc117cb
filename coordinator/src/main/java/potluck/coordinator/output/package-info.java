/**
 * What a job shows: the ranks' streams and potluck's own lines, for its command, its log and its files.
 *
 * <p>A job's output is open from its acceptance until its record is written. The threads that read the ranks' output write it
 * themselves, under its lock, so a reader that stalls holds the ranks back. potluck's own lines wait in a queue.
 */
@NullMarked
package potluck.coordinator.output;

import org.jspecify.annotations.NullMarked;
