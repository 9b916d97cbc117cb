/**
 * This package speaks the kernel's side of FUSE, as in linux/fuse.h. It knows nothing of where files are.
 *
 * <p><b>Life cycle.</b> The native program holds a {@link potluck.share.fuse.FuseMount}. A {@link potluck.share.fuse.FuseServer}
 * reads the kernel's requests and hands each to a {@link potluck.share.fuse.FuseFileSystem}. When the mount is closed, the
 * kernel fails every call into it. When it is left, they wait for its next server, which repeats what was unanswered.
 *
 * <p><b>Threads.</b> The caller gives each server one thread, on which the file system is called. The file system may
 * answer later, and from any thread.
 *
 * <p><b>Promises.</b> Requests reach the file system one at a time, in the kernel's order. A file system that does not
 * implement a change refuses it.
 */
@NullMarked
package potluck.share.fuse;

import org.jspecify.annotations.NullMarked;
