/**
 * This is a worker's side of the workspace: a FUSE file system whose calls go to the submitter. Calls on the node's own
 * scratch are answered here, by {@link potluck.share.live.ScratchFiles}.
 *
 * <p><b>Life cycle.</b> A job has one {@link potluck.share.live.LiveFileSystem} on each worker that mounts, over one stream
 * to the submitter. When that stream ends the caller ends the mount, and the submitter drops the worker's handles, locks and
 * leases. A patient job's mount is left instead, and the next file system goes on from this one's notes.
 *
 * <p><b>Threads.</b> The FUSE server's thread sends calls and does not wait for their replies. The caller gives a second
 * thread to reading replies, which answers the kernel. Timers and looks into /proc run on the agent's scheduler. One
 * monitor, that of {@code FileClient}, guards all of a mount's state, and nothing is sent while it is held.
 *
 * <p><b>Promises.</b> The kernel caches no names, sizes or bytes, apart from the pages of mapped files, which are written
 * back before a lock is given up and forgotten when one is granted. A file is read ahead, and its writes are answered
 * early, only under a lease on the submitter's file. A lease is used for a quarter of the time after which the
 * submitter's kernel would break it. What cannot be made right stops the job.
 */
@NullMarked
package potluck.share.live;

import org.jspecify.annotations.NullMarked;
