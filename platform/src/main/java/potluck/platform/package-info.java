/** What any part of potluck needs: JSON, hashes, paths, and errors in words. */
@NullMarked
package potluck.platform;

import org.jspecify.annotations.NullMarked;
