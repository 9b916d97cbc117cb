package potluck.mesh.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.PublicKey;
import java.security.Security;
import java.security.Signature;
import java.security.spec.NamedParameterSpec;
import java.security.spec.XECPublicKeySpec;
import java.util.Arrays;
import java.util.Random;
import javax.crypto.KeyAgreement;
import org.junit.jupiter.api.Test;

/** Agents of version 0.1 use the JDK's own curve, so that is the reference. */
class CurveProviderTest {
    private static final int ROUNDS = 300;

    private final Provider ours = new CurveProvider();
    private final Provider jdks = Security.getProvider("SunEC");

    private static java.security.KeyPair exchangeKeys(Provider provider) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("XDH", provider);
        generator.initialize(NamedParameterSpec.X25519);
        return generator.generateKeyPair();
    }

    private static byte[] agree(Provider provider, PrivateKey own, PublicKey peers) throws GeneralSecurityException {
        KeyAgreement agreement = KeyAgreement.getInstance("XDH", provider);
        agreement.init(own);
        agreement.doPhase(peers, true);
        return agreement.generateSecret("TlsPremasterSecret").getEncoded();
    }

    private static byte[] sign(Provider provider, PrivateKey key, byte[] message) throws GeneralSecurityException {
        Signature signer = Signature.getInstance("Ed25519", provider);
        signer.initSign(key);
        signer.update(message);
        return signer.sign();
    }

    private boolean verifies(PublicKey key, byte[] message, byte[] signature) throws GeneralSecurityException {
        Signature verifier = Signature.getInstance("Ed25519", ours);
        verifier.initVerify(key);
        verifier.update(message);
        return verifier.verify(signature);
    }

    @Test
    void itAgreesWithTheJdkOnASecret() throws GeneralSecurityException {
        for (int round = 0; round < ROUNDS; round++) {
            java.security.KeyPair one = exchangeKeys(ours);
            java.security.KeyPair other = exchangeKeys(jdks);
            assertThat(agree(ours, one.getPrivate(), other.getPublic()))
                    .isEqualTo(agree(jdks, other.getPrivate(), one.getPublic()));
        }
    }

    @Test
    void aShortPointIsPaddedAndOneOfSmallOrderIsRefused() throws GeneralSecurityException {
        PrivateKey own = exchangeKeys(ours).getPrivate();
        assertThat(agree(ours, own, point(9))).isEqualTo(agree(jdks, own, point(9)));
        assertThatThrownBy(() -> agree(ours, own, point(0))).isInstanceOf(InvalidKeyException.class);
        assertThatThrownBy(() -> agree(ours, own, point(1))).isInstanceOf(InvalidKeyException.class);
    }

    private static PublicKey point(int u) throws GeneralSecurityException {
        return KeyFactory.getInstance("XDH")
                .generatePublic(new XECPublicKeySpec(NamedParameterSpec.X25519, BigInteger.valueOf(u)));
    }

    @Test
    void itSignsAsTheJdkDoesAndRefusesAnyChange() throws GeneralSecurityException {
        Random random = new Random(1);
        KeyPairGenerator generator = KeyPairGenerator.getInstance("Ed25519", jdks);
        for (int round = 0; round < ROUNDS / 10; round++) {
            java.security.KeyPair keys = generator.generateKeyPair();
            byte[] message = new byte[1 + random.nextInt(300)];
            random.nextBytes(message);
            byte[] signature = sign(jdks, keys.getPrivate(), message);

            assertThat(sign(ours, keys.getPrivate(), message)).isEqualTo(signature);
            assertThat(verifies(keys.getPublic(), message, signature)).isTrue();
            assertThat(verifies(generator.generateKeyPair().getPublic(), message, signature))
                    .isFalse();
            assertThat(verifies(keys.getPublic(), Arrays.copyOf(message, message.length - 1), signature))
                    .isFalse();
            assertThat(verifies(keys.getPublic(), message, Arrays.copyOf(signature, 63)))
                    .isFalse();
            signature[random.nextInt(signature.length)] ^= 1;
            assertThat(verifies(keys.getPublic(), message, signature)).isFalse();
        }
    }

    @Test
    void keysOfAnotherCurveAreRefused() throws GeneralSecurityException {
        PublicKey signing =
                KeyPairGenerator.getInstance("Ed448", jdks).generateKeyPair().getPublic();
        PublicKey exchanging =
                KeyPairGenerator.getInstance("X448", jdks).generateKeyPair().getPublic();
        assertThatThrownBy(() -> verifies(signing, new byte[1], new byte[64])).isInstanceOf(InvalidKeyException.class);
        assertThatThrownBy(() -> agree(ours, exchangeKeys(ours).getPrivate(), exchanging))
                .isInstanceOf(InvalidKeyException.class);
    }
}
