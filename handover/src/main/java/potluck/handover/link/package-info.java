/** What a submitter, a taker and a deputy say to each other. A conversation has one thread at each end. */
@NullMarked
package potluck.handover.link;

import org.jspecify.annotations.NullMarked;
