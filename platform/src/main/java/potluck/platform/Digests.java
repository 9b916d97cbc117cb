package potluck.platform;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Hashes and random tokens. */
public final class Digests {
    private static final SecureRandom RANDOM = new SecureRandom();

    private Digests() {}

    public static byte[] sha256(byte[] bytes) {
        return newSha256().digest(bytes);
    }

    public static MessageDigest newSha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (GeneralSecurityException e) {
            throw new AssertionError("every JDK has SHA-256", e);
        }
    }

    /** 24 hexadecimal digits. */
    public static String shortHex(byte[] bytes) {
        return HexFormat.of().formatHex(sha256(bytes), 0, 12);
    }

    public static String shortHex(String text) {
        return shortHex(text.getBytes(UTF_8));
    }

    public static byte[] random(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    public static String randomHex(int bytes) {
        return HexFormat.of().formatHex(random(bytes));
    }
}
