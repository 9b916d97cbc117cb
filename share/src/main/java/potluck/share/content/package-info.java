/** What files are known by: hashes, manifests, relative paths and stamps, and the limits on them. */
@NullMarked
package potluck.share.content;

import org.jspecify.annotations.NullMarked;
