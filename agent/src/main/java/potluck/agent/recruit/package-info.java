/** Borrows nodes from batch systems: submits jobs that start agents, follows them, and removes them. */
@NullMarked
package potluck.agent.recruit;

import org.jspecify.annotations.NullMarked;
