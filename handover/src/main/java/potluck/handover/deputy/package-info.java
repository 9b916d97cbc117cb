/** What an agent does besides its usual work if it is a deputy: it runs in a sandbox with a snapshot of its submitter's files. */
@NullMarked
package potluck.handover.deputy;

import org.jspecify.annotations.NullMarked;
