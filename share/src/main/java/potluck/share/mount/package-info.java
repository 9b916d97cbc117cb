/**
 * This package keeps job directories on a file system that other nodes mount, and that may hang at any call.
 *
 * <p><b>Life cycle.</b> The submitter publishes a job in its own {@link potluck.share.mount.Area} of each share, and
 * withdraws it when the job is closed. A worker's {@link potluck.share.mount.MountFinder} tries each place that the
 * job's ticket names. What a crashed agent left in its areas is swept when its share is next opened.
 *
 * <p><b>Threads.</b> Every call on a mount runs under the {@link potluck.share.mount.MountGuard}, on one of at most 256
 * threads named {@code share-mount}. A thread that hangs in the kernel is left behind, and its mount gets no more
 * until it returns.
 *
 * <p><b>Promises.</b> No caller hangs because a mount does. A worker uses a mount only after it has read the job's
 * manifest there. An agent makes job directories only in its own area.
 */
@NullMarked
package potluck.share.mount;

import org.jspecify.annotations.NullMarked;
