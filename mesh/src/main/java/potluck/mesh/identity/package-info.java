/** Keys, invites, the owner's policy, and TLS between nodes. */
@NullMarked
package potluck.mesh.identity;

import org.jspecify.annotations.NullMarked;
