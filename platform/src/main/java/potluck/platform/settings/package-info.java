/** The options of a node, and the file that keeps them. */
@NullMarked
package potluck.platform.settings;

import org.jspecify.annotations.NullMarked;
