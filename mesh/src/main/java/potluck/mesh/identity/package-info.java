/**
 * This package has the keys, the invites, the owner's policy, and TLS between nodes.
 *
 * <p><b>Life cycle.</b> Creating a pool makes an {@link potluck.mesh.identity.Owner}, who signs each {@link
 * potluck.mesh.identity.Invite}. A node that joins makes its {@link potluck.mesh.identity.Identity} from one, and keeps
 * it on disk. In every handshake {@link potluck.mesh.identity.Tls} reduces the chain of the peer to a {@link
 * potluck.mesh.identity.Credential}. {@link potluck.mesh.identity.PolicyStore} adopts a signed policy only if it is
 * newer than the one that it has.
 *
 * <p><b>Threads.</b> It starts none. A handshake runs on the thread of its caller, and any thread may read the policy.
 */
@NullMarked
package potluck.mesh.identity;

import org.jspecify.annotations.NullMarked;
