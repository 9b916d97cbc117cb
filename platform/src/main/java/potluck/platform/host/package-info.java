/**
 * This package has facts about this machine, and runs its helper programs.
 *
 * <p><b>Life cycle.</b> A fact is a value that was read from {@code /proc}, {@code /sys} or the JDK, and does not
 * follow later changes. A program that {@link potluck.platform.host.Commands} runs ends by its deadline.
 *
 * <p><b>Threads.</b> It starts none. A call blocks its caller until the file is read or the program has ended.
 */
@NullMarked
package potluck.platform.host;

import org.jspecify.annotations.NullMarked;
