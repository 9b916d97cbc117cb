/** The submitter's side of a live directory and of software: what a worker's calls may reach. */
@NullMarked
package potluck.share.serving;

import org.jspecify.annotations.NullMarked;
