/** Brings what remote ranks wrote back to the directory that the job was submitted from. */
@NullMarked
package potluck.share.results;

import org.jspecify.annotations.NullMarked;
