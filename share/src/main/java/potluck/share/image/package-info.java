/**
 * This package has images: roots of software that never change, and that are named by a hash.
 *
 * <p>A directory's listing holds the hashes of its files and of its directories' listings. So whoever knows the hash of the top listing can take
 * any piece from anybody. The node that has made an image keeps its listings in one file, with the bytes of its files unless those lie in a directory.
 * No name from an archive ever becomes a path on this machine.
 */
@NullMarked
package potluck.share.image;

import org.jspecify.annotations.NullMarked;
