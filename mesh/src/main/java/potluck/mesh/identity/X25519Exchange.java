package potluck.mesh.identity;

import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.InvalidAlgorithmParameterException;
import java.security.InvalidKeyException;
import java.security.InvalidParameterException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.KeyPairGeneratorSpi;
import java.security.ProviderException;
import java.security.SecureRandom;
import java.security.interfaces.XECKey;
import java.security.interfaces.XECPrivateKey;
import java.security.interfaces.XECPublicKey;
import java.security.spec.AlgorithmParameterSpec;
import java.security.spec.NamedParameterSpec;
import java.security.spec.XECPrivateKeySpec;
import java.security.spec.XECPublicKeySpec;
import javax.crypto.KeyAgreementSpi;
import javax.crypto.SecretKey;
import javax.crypto.ShortBufferException;
import javax.crypto.spec.SecretKeySpec;
import org.bouncycastle.math.ec.rfc7748.X25519;
import org.bouncycastle.util.Arrays;
import org.bouncycastle.util.BigIntegers;
import org.jspecify.annotations.Nullable;
import potluck.platform.Digests;

/** Bouncy Castle's X25519, for the JDK's keys. What is refused here, the JDK does itself. */
final class X25519Exchange {
    private X25519Exchange() {}

    private static boolean isX25519(AlgorithmParameterSpec parameters) {
        return parameters instanceof NamedParameterSpec named
                && named.getName().equalsIgnoreCase(NamedParameterSpec.X25519.getName());
    }

    static final class Generator extends KeyPairGeneratorSpi {
        @Override
        public void initialize(int bits, SecureRandom random) {
            throw new InvalidParameterException("name the curve");
        }

        @Override
        public void initialize(AlgorithmParameterSpec parameters, SecureRandom random)
                throws InvalidAlgorithmParameterException {
            if (!isX25519(parameters)) throw new InvalidAlgorithmParameterException("not X25519");
        }

        @Override
        public java.security.KeyPair generateKeyPair() {
            byte[] scalar = Digests.random(X25519.SCALAR_SIZE);
            byte[] point = new byte[X25519.POINT_SIZE];
            X25519.generatePublicKey(scalar, 0, point, 0);
            try {
                KeyFactory keys = KeyFactory.getInstance("XDH");
                return new java.security.KeyPair(
                        keys.generatePublic(new XECPublicKeySpec(
                                NamedParameterSpec.X25519, new BigInteger(1, Arrays.reverse(point)))),
                        keys.generatePrivate(new XECPrivateKeySpec(NamedParameterSpec.X25519, scalar)));
            } catch (GeneralSecurityException e) {
                throw new ProviderException(e);
            }
        }
    }

    static final class Agreement extends KeyAgreementSpi {
        private byte[] scalar = new byte[0];
        private byte @Nullable [] secret;

        @Override
        protected void engineInit(Key key, SecureRandom random) throws InvalidKeyException {
            scalar = as(XECPrivateKey.class, key).getScalar().orElseThrow(InvalidKeyException::new);
            secret = null;
        }

        @Override
        protected void engineInit(Key key, AlgorithmParameterSpec parameters, SecureRandom random)
                throws InvalidAlgorithmParameterException {
            throw new InvalidAlgorithmParameterException("the key names the curve");
        }

        @Override
        protected @Nullable Key engineDoPhase(Key key, boolean lastPhase) throws InvalidKeyException {
            BigInteger u = as(XECPublicKey.class, key).getU();
            byte[] point = Arrays.reverse(BigIntegers.asUnsignedByteArray(X25519.POINT_SIZE, u));
            byte[] agreed = new byte[X25519.POINT_SIZE];
            if (!X25519.calculateAgreement(scalar, 0, point, 0, agreed, 0))
                throw new InvalidKeyException("the point has a small order");
            secret = agreed;
            return null;
        }

        private static <K extends XECKey> K as(Class<K> type, Key key) throws InvalidKeyException {
            if (!type.isInstance(key) || !isX25519(type.cast(key).getParams()))
                throw new InvalidKeyException("not an X25519 key");
            return type.cast(key);
        }

        @Override
        protected byte[] engineGenerateSecret() {
            byte[] agreed = secret;
            if (agreed == null) throw new IllegalStateException("nothing is agreed yet");
            secret = null;
            return agreed;
        }

        @Override
        protected int engineGenerateSecret(byte[] into, int offset) throws ShortBufferException {
            if (into.length - offset < X25519.POINT_SIZE) throw new ShortBufferException();
            System.arraycopy(engineGenerateSecret(), 0, into, offset, X25519.POINT_SIZE);
            return X25519.POINT_SIZE;
        }

        @Override
        protected SecretKey engineGenerateSecret(String algorithm) {
            return new SecretKeySpec(engineGenerateSecret(), algorithm);
        }
    }
}
