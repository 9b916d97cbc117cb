/**
 * This is this node's cache: files named by their hash, and the trees of hard links in which jobs see them.
 *
 * <p><b>Life cycle.</b> A job pins a file, and claims it if it is not there whole. The claim's holder writes it piece by
 * piece through a {@link potluck.share.store.Filling}, while other jobs wait for the claim to end. Once no job pins a
 * file it may be evicted, the least recently used first.
 *
 * <p><b>Threads.</b> It starts none. The monitor of the {@link potluck.share.store.Store} guards the state of every file,
 * and a file's bytes are written outside that monitor.
 *
 * <p><b>Promises.</b> A pinned file is never evicted, even beyond the size limit. A claim finds a file intact only if
 * nothing has touched it since it was hashed. Nothing is synced to disk, so a file from before a restart is hashed
 * again before a job here uses it.
 */
@NullMarked
package potluck.share.store;

import org.jspecify.annotations.NullMarked;
