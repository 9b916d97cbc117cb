package potluck.agent;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import potluck.platform.Digests;

/**
 * Has the JVM compile its encryption and hashing before the first jobs need them. Until it does, each small
 * message costs about a millisecond at either end, and staging runs at a twentieth of its speed.
 */
final class WarmUp {
    private static final int ROUNDS = 12_000;
    private static final int MESSAGE_BYTES = 48;

    private WarmUp() {}

    static void run() {
        try {
            SecretKeySpec key = new SecretKeySpec(Digests.random(16), "AES");
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            byte[] message = new byte[MESSAGE_BYTES];
            for (int round = 0; round < ROUNDS; round++) {
                GCMParameterSpec nonce = new GCMParameterSpec(
                        128, ByteBuffer.allocate(12).putInt(round).array());
                cipher.init(Cipher.ENCRYPT_MODE, key, nonce);
                byte[] sealed = cipher.doFinal(message);
                cipher.init(Cipher.DECRYPT_MODE, key, nonce);
                digest.update(cipher.doFinal(sealed));
                digest.update(sealed);
            }
        } catch (GeneralSecurityException e) {
            throw new AssertionError("every JDK has AES-GCM and SHA-256", e);
        }
    }
}
