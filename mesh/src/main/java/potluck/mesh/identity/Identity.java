package potluck.mesh.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.platform.Digests;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;

/** This node's key and its chain to the owner, as kept on disk. Keys and signatures are hexadecimal. */
public record Identity(
        String pool,
        String ownerKey,
        String inviteKey,
        String inviteSignature,
        String nodeSecret,
        String nodeSignature,
        @Nullable Mandate mandate) {
    /** What makes a node the deputy of another: that one's key, and the invite's signature of it. The deputy's own signature is then by that key. */
    public record Mandate(String key, String signature, NodeId taker) {}

    static final HexFormat HEX = HexFormat.of();

    /** Makes a key for this node and certifies it. The invite's own secret is not kept. */
    public static Identity enrol(Invite invite) {
        KeyPair node = KeyPair.generate();
        return new Identity(
                invite.pool(),
                HEX.formatHex(invite.ownerKey),
                HEX.formatHex(invite.key.publicKey()),
                HEX.formatHex(invite.ownerSignature),
                HEX.formatHex(node.seed()),
                HEX.formatHex(invite.key.sign(Certificates.NODE.statement(node.publicKey()))),
                null);
    }

    /** That of the agent which acts for this node on {@code taker}. It is always the same, and tells nothing of this node's secret. */
    public Identity deputyOn(NodeId taker) {
        KeyPair deputy = new KeyPair(Digests.sha256(("potluck deputy " + nodeSecret + taker).getBytes(UTF_8)));
        return new Identity(
                pool,
                ownerKey,
                inviteKey,
                inviteSignature,
                HEX.formatHex(deputy.seed()),
                HEX.formatHex(key().sign(Certificates.DEPUTY.statement(deputy.publicKey(), taker))),
                new Mandate(HEX.formatHex(key().publicKey()), nodeSignature, taker));
    }

    private byte[] invitedKey() {
        return mandate == null ? key().publicKey() : HEX.parseHex(mandate.key());
    }

    private byte[] signatureByInvite() {
        return HEX.parseHex(mandate == null ? nodeSignature : mandate.signature());
    }

    /** Empty if this machine is in no pool. A damaged file is a failure, and is left as it is. */
    public static Optional<Identity> load(Home home) {
        String remedy = "restore it from a backup, or run `potluck leave` and join again with an invite";
        Optional<Identity> identity = StateFile.read(home.identityFile(), Identity.class, remedy);
        if (identity.isPresent() && !identity.get().isSound()) {
            throw Failure.cannot(
                            "cannot read " + home.identityFile(), "it is damaged: its keys do not fit together", remedy)
                    .exception();
        }
        return identity;
    }

    private boolean isSound() {
        try {
            byte[] invite = HEX.parseHex(inviteKey);
            return KeyPair.verify(
                            HEX.parseHex(ownerKey),
                            Certificates.INVITE.statement(invite),
                            HEX.parseHex(inviteSignature))
                    && KeyPair.verify(invite, Certificates.NODE.statement(invitedKey()), signatureByInvite())
                    && (mandate == null
                            || KeyPair.verify(
                                    invitedKey(),
                                    Certificates.DEPUTY.statement(key().publicKey(), mandate.taker()),
                                    HEX.parseHex(nodeSignature)));
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    KeyPair key() {
        return new KeyPair(HEX.parseHex(nodeSecret));
    }

    X509Certificate[] chain() throws CertificateException {
        List<X509Certificate> chain = new ArrayList<>();
        if (mandate != null)
            chain.add(Certificates.DEPUTY.assemble(key().publicKey(), HEX.parseHex(nodeSignature), mandate.taker()));
        chain.add(Certificates.NODE.assemble(invitedKey(), signatureByInvite(), null));
        chain.add(Certificates.INVITE.assemble(HEX.parseHex(inviteKey), HEX.parseHex(inviteSignature), null));
        return chain.toArray(X509Certificate[]::new);
    }

    public Credential credential() {
        Credential invited = Credential.of(invitedKey(), HEX.parseHex(inviteKey));
        return mandate == null ? invited : invited.ofDeputy(key().publicKey(), mandate.taker());
    }

    /** Others take it only while this node is on the staff. */
    public SignedPolicy sign(Policy policy) {
        return SignedPolicy.of(policy, key(), false);
    }

    public boolean isFor(Invite invite) {
        return ownerKey.equals(HEX.formatHex(invite.ownerKey));
    }

    /** A key that only members and the invited know, since the owner's key never crosses the network. */
    public byte[] beaconKey() {
        return Digests.sha256(("potluck beacon " + ownerKey).getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return "a node of " + pool;
    }
}
