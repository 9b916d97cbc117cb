/** Configures the kernel's NFS server and autofs, as root. */
@NullMarked
package potluck.share.nfs;

import org.jspecify.annotations.NullMarked;
