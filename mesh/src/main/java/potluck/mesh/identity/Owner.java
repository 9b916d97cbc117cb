package potluck.mesh.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Optional;
import potluck.platform.Digests;
import potluck.platform.settings.PeerAddress;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;

/** The owner's key, and the key of an invite. Only the node that created the pool has this. */
public record Owner(String pool, String secret, String inviteSecret) {
    public Owner {
        if (!secret.matches("[0-9a-f]{64}") || !inviteSecret.matches("[0-9a-f]{64}"))
            throw new IllegalArgumentException("not an owner's keys");
    }

    public static Owner create(String pool) {
        return new Owner(pool, Digests.randomHex(KeyPair.KEY_BYTES), Digests.randomHex(KeyPair.KEY_BYTES));
    }

    public static Optional<Owner> load(Home home) {
        return StateFile.read(
                home.ownerFile(),
                Owner.class,
                "restore it from a backup; the pool runs without it, but nobody can invite or evict");
    }

    /** The same owner with the invite that follows this one. Nobody else can work it out, and an old copy of these keys leads to the same. */
    public Owner withNextInvite() {
        return new Owner(
                pool,
                secret,
                Identity.HEX.formatHex(Digests.sha256(("potluck invite " + secret + inviteSecret).getBytes(UTF_8))));
    }

    /** The same owner with an invite outside that series. */
    public Owner withNewInvite() {
        return new Owner(pool, secret, Digests.randomHex(KeyPair.KEY_BYTES));
    }

    public Invite invite(List<PeerAddress> addresses) {
        KeyPair invite = inviteKey();
        return new Invite(
                pool,
                key().publicKey(),
                invite,
                key().sign(Certificates.INVITE.statement(invite.publicKey())),
                addresses);
    }

    public SignedPolicy sign(Policy policy) {
        return SignedPolicy.of(policy, key(), true);
    }

    private KeyPair key() {
        return new KeyPair(Identity.HEX.parseHex(secret));
    }

    private KeyPair inviteKey() {
        return new KeyPair(Identity.HEX.parseHex(inviteSecret));
    }

    @Override
    public String toString() {
        return "the owner of " + pool;
    }
}
