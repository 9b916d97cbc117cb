/** Borrows nodes from batch systems: submits jobs that start agents, follows them, and removes them. */
@NullMarked
package potluck.recruit;

import org.jspecify.annotations.NullMarked;
