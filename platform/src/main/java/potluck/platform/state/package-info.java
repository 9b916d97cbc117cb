/** Where an agent keeps its files, and how they are written. */
@NullMarked
package potluck.platform.state;

import org.jspecify.annotations.NullMarked;
