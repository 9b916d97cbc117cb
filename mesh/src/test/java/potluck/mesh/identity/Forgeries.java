package potluck.mesh.identity;

import java.util.List;

/** Identities that a member could make up, for tests outside this package. */
public final class Forgeries {
    private Forgeries() {}

    /** A chain in which {@code member}'s own key stands in for an invite. */
    public static Identity signedBy(Identity member) {
        return Identity.enrol(new Invite(
                member.pool(),
                Identity.HEX.parseHex(member.ownerKey()),
                member.key(),
                Identity.HEX.parseHex(member.nodeSignature()),
                List.of()));
    }
}
