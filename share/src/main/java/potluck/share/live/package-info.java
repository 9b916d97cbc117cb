/** A worker's side of a live directory: a FUSE file system whose every call goes to the submitter. */
@NullMarked
package potluck.share.live;

import org.jspecify.annotations.NullMarked;
