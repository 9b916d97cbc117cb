/** The node options, and the file in which they are remembered. */
@NullMarked
package potluck.agent.settings;

import org.jspecify.annotations.NullMarked;
