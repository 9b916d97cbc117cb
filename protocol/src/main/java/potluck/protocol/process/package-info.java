/** What the agent asks of the native program. */
@NullMarked
package potluck.protocol.process;

import org.jspecify.annotations.NullMarked;
