/** Gets a job's files to its nodes, and what they write back. {@link potluck.share.Share} is the way in. */
@NullMarked
package potluck.share;

import org.jspecify.annotations.NullMarked;
