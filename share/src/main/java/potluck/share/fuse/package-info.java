/** The kernel's side of FUSE, as in linux/fuse.h. It knows nothing of where files are. */
@NullMarked
package potluck.share.fuse;

import org.jspecify.annotations.NullMarked;
