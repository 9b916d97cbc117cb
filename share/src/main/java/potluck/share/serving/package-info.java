/**
 * This is the submitter's side of a live directory and of software. It decides what a worker's calls may reach.
 *
 * <p><b>Life cycle.</b> Each stream that a worker opens gets a native process of its own, which makes the calls on the
 * disk and ends with the stream. Pieces of software are read by one more such process for all of a job's workers,
 * which starts when the first piece is asked for.
 *
 * <p><b>Threads.</b> A worker's calls are answered one at a time, on the thread of its stream. A live directory takes one
 * more thread for each worker from the agent's scheduler, which passes on recalls of leases.
 *
 * <p><b>Promises.</b> No call follows a link or leaves the directory that is served. The user's hidden names are refused,
 * unless the user named them. Software is never changed, and a worker gets a listing, a hash or a piece only of what
 * {@link potluck.share.serving.SoftwareTrees} shows.
 */
@NullMarked
package potluck.share.serving;

import org.jspecify.annotations.NullMarked;
