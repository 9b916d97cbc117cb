package potluck.mesh.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.platform.Json;

/**
 * A policy as it travels and is stored: the very text that was signed, so that newer keys in it survive.
 *
 * @param signer the public key of the assistant's node that signed it, or null for the owner
 * @param amendments other versions, with changes that this one lacks
 */
public record SignedPolicy(
        String text, String signature, @Nullable String signer, List<SignedPolicy> amendments) {
    static SignedPolicy of(Policy policy, KeyPair key, boolean isOwners) {
        String text = new String(Json.write(policy), UTF_8);
        return new SignedPolicy(
                text,
                Identity.HEX.formatHex(key.sign(statement(text))),
                isOwners ? null : Identity.HEX.formatHex(key.publicKey()),
                List.of());
    }

    private static byte[] statement(String text) {
        return ("potluck policy 1\n" + text).getBytes(UTF_8);
    }

    /** This one and its amendments, each by itself. */
    Stream<SignedPolicy> versions() {
        return Stream.concat(Stream.of(this), amendments.stream()).map(version -> version.amendedBy(List.of()));
    }

    SignedPolicy amendedBy(List<SignedPolicy> others) {
        return new SignedPolicy(text, signature, signer, others);
    }

    /** Empty unless its signer, or else the owner of this node's pool, has signed it. */
    Optional<Policy> open(Identity identity) {
        try {
            byte[] key = Identity.HEX.parseHex(signer == null ? identity.ownerKey() : signer);
            if (!KeyPair.verify(key, statement(text), Identity.HEX.parseHex(signature))) return Optional.empty();
            return Optional.of(Json.read(text.getBytes(UTF_8), Policy.class));
        } catch (IOException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
