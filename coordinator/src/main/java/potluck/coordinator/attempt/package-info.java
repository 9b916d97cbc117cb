/** Carries out one attempt at a job: its workers, its launcher and its results. */
@NullMarked
package potluck.coordinator.attempt;

import org.jspecify.annotations.NullMarked;
