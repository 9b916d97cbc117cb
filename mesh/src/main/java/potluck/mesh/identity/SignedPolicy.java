package potluck.mesh.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Optional;
import potluck.platform.Json;

/** A policy as it travels and is stored: the very text that was signed, so that newer keys in it survive. */
public record SignedPolicy(String text, String signature) {
    static byte[] statement(String text) {
        return ("potluck policy 1\n" + text).getBytes(UTF_8);
    }

    /** Empty unless the owner of this node's pool signed it. */
    Optional<Policy> open(Identity identity) {
        try {
            if (!KeyPair.verify(
                    Identity.HEX.parseHex(identity.ownerKey()), statement(text), Identity.HEX.parseHex(signature))) {
                return Optional.empty();
            }
            return Optional.of(Json.read(text.getBytes(UTF_8), Policy.class));
        } catch (IOException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
