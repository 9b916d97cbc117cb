/**
 * This package has what any part of potluck needs: JSON, hashes, paths, and errors in words.
 *
 * <p><b>Life cycle.</b> Nothing here is started or stopped. {@link potluck.platform.Resources} closes together what was
 * added to it, and at once what is added later.
 *
 * <p><b>Threads.</b> It starts none, and any thread may call it.
 */
@NullMarked
package potluck.platform;

import org.jspecify.annotations.NullMarked;
