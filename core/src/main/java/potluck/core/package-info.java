/** Values that every module shares. Nothing in {@code core} touches a socket, file, thread or clock. */
@NullMarked
package potluck.core;

import org.jspecify.annotations.NullMarked;
