/** Job directories on a file system that other nodes mount, and that may hang at any call. */
@NullMarked
package potluck.share.mount;

import org.jspecify.annotations.NullMarked;
