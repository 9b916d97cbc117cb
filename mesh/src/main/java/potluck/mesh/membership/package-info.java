/** Who is in the pool, and small messages between its members. */
@NullMarked
package potluck.mesh.membership;

import org.jspecify.annotations.NullMarked;
