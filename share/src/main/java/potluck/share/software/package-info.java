/** A worker's side of a job's software: a read-only FUSE file system that fetches what is used. */
@NullMarked
package potluck.share.software;

import org.jspecify.annotations.NullMarked;
