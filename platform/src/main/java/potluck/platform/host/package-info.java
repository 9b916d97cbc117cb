/** Facts about this machine, and its helper programs. */
@NullMarked
package potluck.platform.host;

import org.jspecify.annotations.NullMarked;
