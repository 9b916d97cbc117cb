/**
 * This is the submitter's side of the workspace and of software. It has {@link potluck.core.workspace.Rules} judge each
 * call on the workspace, and carries the verdict out.
 *
 * <p><b>Life cycle.</b> Each stream that a worker opens gets a native process of its own, which makes the calls on the
 * disk and ends with the stream, unless it waits for a patient job's next one. Pieces of software are read by one more such process for all of a job's workers,
 * which starts when the first piece is asked for.
 *
 * <p><b>Threads.</b> A worker's calls are answered one at a time, on the thread of its stream. The workspace takes one
 * more thread for each worker from the agent's scheduler, which passes on recalls of leases and the ends of syncs.
 *
 * <p><b>Promises.</b> No call follows a link. A private file is read only if the user allows it. Outside a live directory,
 * the original of a user's file is kept before a worker changes it. Software is never changed, and a worker gets a
 * listing, a hash or a piece only of what {@link potluck.share.serving.SoftwareTrees} shows.
 */
@NullMarked
package potluck.share.serving;

import org.jspecify.annotations.NullMarked;
