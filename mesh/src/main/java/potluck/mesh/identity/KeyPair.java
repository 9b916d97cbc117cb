package potluck.mesh.identity;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.spec.EdECPrivateKeySpec;
import java.security.spec.NamedParameterSpec;
import java.util.Arrays;
import org.bouncycastle.math.ec.rfc8032.Ed25519;
import potluck.platform.Digests;

/** An Ed25519 key, which its 32-byte seed defines. */
final class KeyPair {
    static final int KEY_BYTES = 32;
    static final int SIGNATURE_BYTES = 64;

    private final byte[] seed;

    KeyPair(byte[] seed) {
        if (seed.length != KEY_BYTES) throw new IllegalArgumentException("a key of " + seed.length + " bytes");
        this.seed = seed.clone();
    }

    static KeyPair generate() {
        return new KeyPair(Digests.random(KEY_BYTES));
    }

    byte[] seed() {
        return seed.clone();
    }

    byte[] publicKey() {
        byte[] key = new byte[KEY_BYTES];
        Ed25519.generatePublicKey(seed, 0, key, 0);
        return key;
    }

    PrivateKey privateKey() throws GeneralSecurityException {
        return KeyFactory.getInstance("Ed25519")
                .generatePrivate(new EdECPrivateKeySpec(NamedParameterSpec.ED25519, seed));
    }

    byte[] sign(byte[] message) {
        byte[] signature = new byte[SIGNATURE_BYTES];
        Ed25519.sign(seed, 0, message, 0, message.length, signature, 0);
        return signature;
    }

    static byte[] bytesOf(PublicKey key) {
        byte[] encoded = key.getEncoded();
        return Arrays.copyOfRange(encoded, Math.max(0, encoded.length - KEY_BYTES), encoded.length);
    }

    static boolean verify(byte[] publicKey, byte[] message, byte[] signature) {
        return publicKey.length == KEY_BYTES
                && signature.length == SIGNATURE_BYTES
                && Ed25519.verify(signature, 0, publicKey, 0, message, 0, message.length);
    }
}
