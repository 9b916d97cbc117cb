/** Passes files from node to node in verified pieces, over connections that the caller provides. */
@NullMarked
package potluck.share.staging;

import org.jspecify.annotations.NullMarked;
