/** What the commands and their agent say on the local socket. */
@NullMarked
package potluck.protocol.local;

import org.jspecify.annotations.NullMarked;
