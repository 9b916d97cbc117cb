/**
 * This package has the software of jobs that do not run on this machine's own: images, and the pool's offers.
 *
 * <p>{@link potluck.coordinator.image.RootChoice} decides at submission which a job gets, and {@link potluck.coordinator.image.Images} gives its bytes.
 * The submitter looks at them through an {@link potluck.coordinator.image.ImageRoot}, and runs them only in a sandbox.
 */
@NullMarked
package potluck.coordinator.image;

import org.jspecify.annotations.NullMarked;
