/** This node's cache: files named by their hash, and the trees that jobs see them in. */
@NullMarked
package potluck.share.store;

import org.jspecify.annotations.NullMarked;
