/** What agents say to each other. */
@NullMarked
package potluck.protocol.peer;

import org.jspecify.annotations.NullMarked;
