package potluck.mesh.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Optional;
import potluck.platform.Digests;
import potluck.platform.Json;
import potluck.platform.settings.PeerAddress;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;

/** The owner's key, and the key of the invite in use. Only the node that created the pool has this. */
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

    /** The same owner with another invite. The one before stays valid until the policy retires it. */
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

    /** As in {@link Credential#invite}. */
    public String inviteId() {
        return Digests.shortHex(inviteKey().publicKey());
    }

    public SignedPolicy sign(Policy policy) {
        String text = new String(Json.write(policy), UTF_8);
        return new SignedPolicy(text, Identity.HEX.formatHex(key().sign(SignedPolicy.statement(text))));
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
