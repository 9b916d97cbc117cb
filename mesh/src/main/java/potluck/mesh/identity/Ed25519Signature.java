package potluck.mesh.identity;

import java.io.ByteArrayOutputStream;
import java.security.InvalidKeyException;
import java.security.InvalidParameterException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SignatureSpi;
import java.security.interfaces.EdECKey;
import java.security.interfaces.EdECPrivateKey;
import java.security.spec.NamedParameterSpec;

/** {@link KeyPair}'s signatures, for the JDK's keys. */
final class Ed25519Signature extends SignatureSpi {
    private final ByteArrayOutputStream message = new ByteArrayOutputStream();
    private byte[] key = new byte[0];

    @Override
    protected void engineInitSign(PrivateKey privateKey) throws InvalidKeyException {
        checkCurve(privateKey);
        key = ((EdECPrivateKey) privateKey).getBytes().orElseThrow(InvalidKeyException::new);
        message.reset();
    }

    @Override
    protected void engineInitVerify(PublicKey publicKey) throws InvalidKeyException {
        checkCurve(publicKey);
        key = KeyPair.bytesOf(publicKey);
        message.reset();
    }

    private static void checkCurve(Object key) throws InvalidKeyException {
        if (!(key instanceof EdECKey edwards
                && edwards.getParams().getName().equals(NamedParameterSpec.ED25519.getName())))
            throw new InvalidKeyException("not an Ed25519 key");
    }

    @Override
    protected void engineUpdate(byte value) {
        message.write(value);
    }

    @Override
    protected void engineUpdate(byte[] bytes, int offset, int length) {
        message.write(bytes, offset, length);
    }

    @Override
    protected byte[] engineSign() {
        return new KeyPair(key).sign(takeMessage());
    }

    @Override
    protected boolean engineVerify(byte[] signature) {
        return KeyPair.verify(key, takeMessage(), signature);
    }

    private byte[] takeMessage() {
        byte[] bytes = message.toByteArray();
        message.reset();
        return bytes;
    }

    @Override
    @Deprecated
    @SuppressWarnings("InlineMeSuggester")
    protected void engineSetParameter(String name, Object value) {
        throw new InvalidParameterException(name);
    }

    @Override
    @Deprecated
    @SuppressWarnings("InlineMeSuggester")
    protected Object engineGetParameter(String name) {
        throw new InvalidParameterException(name);
    }
}
