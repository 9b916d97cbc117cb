/**
 * This is a worker's side of a job's software: a read-only FUSE file system that fetches what ranks read.
 *
 * <p><b>Life cycle.</b> A job has one {@link potluck.share.software.SoftwareFileSystem} on each worker. It lists a
 * directory when a rank first looks into it, and remembers the listing for as long as it is mounted, which may
 * be for several jobs of one submitter. It asks the submitter for the hash of each piece that is read, and gets the
 * bytes from {@link potluck.share.pieces}. On a long link it also asks for what ranks may want next.
 *
 * <p><b>Threads.</b> It starts none. The FUSE server's thread and the threads that serve other workers take turns under
 * its monitor, which is held while a piece is fetched. That cannot deadlock, because a worker asks only those before
 * it in the submitter's order.
 *
 * <p><b>Promises.</b> Nothing that it has shown changes, so the kernel may cache everything. A piece that the submitter
 * no longer has fails the read, and is never replaced by newer bytes. Another worker gets no more from it than the
 * submitter shows this one.
 */
@NullMarked
package potluck.share.software;

import org.jspecify.annotations.NullMarked;
