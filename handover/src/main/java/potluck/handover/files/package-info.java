/** Lists trees of files with their hashes, and makes one tree like another. All calls block. */
@NullMarked
package potluck.handover.files;

import org.jspecify.annotations.NullMarked;
