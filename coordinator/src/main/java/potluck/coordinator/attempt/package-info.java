/**
 * One attempt of an allocation or a step, from its preparation until its results are in.
 *
 * <p>An attempt is prepared, launched, ended, collected and closed, as its lifecycle in {@code core} decides. {@link
 * potluck.coordinator.attempt.LifecycleRunner} does all that on one queue. Preparing runs on a thread of its own. Each
 * worker has a thread that reads its reports, one for each step's output, and a queue for what it is sent.
 */
@NullMarked
package potluck.coordinator.attempt;

import org.jspecify.annotations.NullMarked;
