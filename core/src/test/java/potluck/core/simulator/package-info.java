/** A seeded pool in memory that runs the production state machines and checks them after every step. */
@NullMarked
package potluck.core.simulator;

import org.jspecify.annotations.NullMarked;
