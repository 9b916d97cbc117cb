/** What a submitter and a worker say about a job. */
@NullMarked
package potluck.protocol.job;

import org.jspecify.annotations.NullMarked;
