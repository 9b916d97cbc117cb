/** What the observer has seen of a job's ranks, and what follows from it. */
@NullMarked
package potluck.core.ranks;

import org.jspecify.annotations.NullMarked;
