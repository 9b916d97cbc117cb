/** The submitter's side: takes a snapshot, hands the job over, and brings its results back. All that concerns one taker's files happens under that taker's lock. */
@NullMarked
package potluck.handover.submitter;

import org.jspecify.annotations.NullMarked;
