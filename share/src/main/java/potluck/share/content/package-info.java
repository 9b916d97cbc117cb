/**
 * This package has the values by which the other packages know files: hashes, manifests, tickets, relative paths and stamps, and
 * the limits on them. It also has the operations on a disk that they all use.
 *
 * <p><b>Life cycle and threads.</b> Nothing here is opened or closed, and nothing starts a thread. The values are not
 * changed once made, so any thread may use them.
 *
 * <p><b>Promises.</b> A manifest or a ticket from another node is checked as it is read, so no path in it leads outside
 * the job's directory, and its sizes are within the limits. Equal bundles have equal manifests, and so the same hash.
 */
@NullMarked
package potluck.share.content;

import org.jspecify.annotations.NullMarked;
