/** The side of the node that takes jobs. It keeps a copy of each submitter's system, and runs a deputy in it. It never reads or writes where a deputy can. */
@NullMarked
package potluck.handover.taker;

import org.jspecify.annotations.NullMarked;
