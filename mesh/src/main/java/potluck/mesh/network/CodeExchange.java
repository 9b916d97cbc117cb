package potluck.mesh.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigInteger;
import java.net.ProtocolException;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.bouncycastle.crypto.CryptoException;
import org.bouncycastle.crypto.agreement.jpake.JPAKEParticipant;
import org.bouncycastle.crypto.agreement.jpake.JPAKERound1Payload;
import org.bouncycastle.crypto.agreement.jpake.JPAKERound2Payload;
import org.bouncycastle.crypto.agreement.jpake.JPAKERound3Payload;
import org.jspecify.annotations.Nullable;
import potluck.mesh.identity.JoinCode;
import potluck.platform.Digests;
import potluck.platform.Json;

/**
 * Trades a code for an invite, by J-PAKE (RFC 8236). Neither a listener nor a false pool learns anything that tells a right guess from a wrong
 * one, so each guess takes one exchange.
 *
 * <pre>
 * newcomer                    pool
 * MARK, the code's number     GO_ON or NO_SUCH_CODE
 * round 1                     rounds 1 and 2
 * rounds 2 and 3              a verdict; if RIGHT, with the invite under the key that only these two have
 * </pre>
 */
final class CodeExchange {
    /** No record of TLS begins with this byte. */
    static final int MARK = 'J';

    private static final String NEWCOMER = "newcomer";
    private static final String POOL = "pool";
    private static final int TAG_BITS = 128;
    private static final int NONCE_BYTES = 12;

    enum Verdict {
        GO_ON,
        NO_SUCH_CODE,
        TOO_MANY_TRIES,
        WRONG,
        RIGHT
    }

    record Answer(Verdict verdict, @Nullable String invite) {}

    private record Numbers(List<BigInteger> all) {}

    private final DataInputStream in;
    private final DataOutputStream out;

    CodeExchange(InputStream in, OutputStream out) {
        this.in = new DataInputStream(in);
        this.out = new DataOutputStream(out);
    }

    // A stranger's message is at most 64 KiB this way.
    private void send(Object message) throws IOException {
        out.writeUTF(new String(Json.write(message), UTF_8));
    }

    private <T> T receive(Class<T> type) throws IOException {
        return Json.read(in.readUTF().getBytes(UTF_8), type);
    }

    private void sendNumbers(BigInteger... numbers) throws IOException {
        send(new Numbers(List.of(numbers)));
    }

    private BigInteger[] receiveNumbers(int count) throws IOException {
        List<BigInteger> numbers = receive(Numbers.class).all();
        if (numbers.size() != count) throw new ProtocolException("a round of the wrong length");
        return numbers.toArray(BigInteger[]::new);
    }

    private void sendFirst(JPAKEParticipant self) throws IOException {
        JPAKERound1Payload round = self.createRound1PayloadToSend();
        BigInteger[] one = round.getKnowledgeProofForX1();
        BigInteger[] other = round.getKnowledgeProofForX2();
        sendNumbers(round.getGx1(), round.getGx2(), one[0], one[1], other[0], other[1]);
    }

    private void receiveFirst(JPAKEParticipant self, String peer) throws IOException, CryptoException {
        BigInteger[] n = receiveNumbers(6);
        self.validateRound1PayloadReceived(
                new JPAKERound1Payload(peer, n[0], n[1], new BigInteger[] {n[2], n[3]}, new BigInteger[] {n[4], n[5]}));
    }

    private void sendSecond(JPAKEParticipant self) throws IOException {
        JPAKERound2Payload round = self.createRound2PayloadToSend();
        sendNumbers(round.getA(), round.getKnowledgeProofForX2s()[0], round.getKnowledgeProofForX2s()[1]);
    }

    private void receiveSecond(JPAKEParticipant self, String peer) throws IOException, CryptoException {
        BigInteger[] n = receiveNumbers(3);
        self.validateRound2PayloadReceived(new JPAKERound2Payload(peer, n[0], new BigInteger[] {n[1], n[2]}));
    }

    /** Each key is used once, so the nonce can be zeros. */
    private static byte[] crypt(int mode, BigInteger secret, byte[] bytes) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(
                mode,
                new SecretKeySpec(Digests.sha256(secret.toByteArray()), "AES"),
                new GCMParameterSpec(TAG_BITS, new byte[NONCE_BYTES]));
        return cipher.doFinal(bytes);
    }

    /** The newcomer's side. */
    Answer ask(JoinCode code) throws IOException {
        out.write(new byte[] {MARK, (byte) code.number()});
        Verdict first = receive(Answer.class).verdict();
        if (first != Verdict.GO_ON) return new Answer(Verdict.NO_SUCH_CODE, null);
        try {
            JPAKEParticipant self = new JPAKEParticipant(NEWCOMER, code.text().toCharArray());
            sendFirst(self);
            receiveFirst(self, POOL);
            sendSecond(self);
            receiveSecond(self, POOL);
            BigInteger secret = self.calculateKeyingMaterial();
            sendNumbers(self.createRound3PayloadToSend(secret).getMacTag());
            Answer answer = receive(Answer.class);
            String sealed = answer.invite();
            if (answer.verdict() != Verdict.RIGHT || sealed == null) return new Answer(answer.verdict(), null);
            return new Answer(
                    Verdict.RIGHT,
                    new String(
                            crypt(
                                    Cipher.DECRYPT_MODE,
                                    secret,
                                    Base64.getDecoder().decode(sealed)),
                            UTF_8));
        } catch (CryptoException | GeneralSecurityException | IllegalArgumentException | ArithmeticException e) {
            throw new ProtocolException("it does not know the code");
        }
    }

    /** The pool's side, first. Gives the number of the code. */
    int awaitNumber() throws IOException {
        in.readUnsignedByte();
        return in.readUnsignedByte();
    }

    void refuse() throws IOException {
        send(new Answer(Verdict.NO_SUCH_CODE, null));
    }

    /** {@code judge} is given the test of whether the newcomer has the code. Its answer's invite is sealed here. */
    void answer(JoinCode code, Function<BooleanSupplier, Answer> judge) throws IOException {
        send(new Answer(Verdict.GO_ON, null));
        try {
            JPAKEParticipant self = new JPAKEParticipant(POOL, code.text().toCharArray());
            sendFirst(self);
            receiveFirst(self, NEWCOMER);
            sendSecond(self);
            receiveSecond(self, NEWCOMER);
            BigInteger secret = self.calculateKeyingMaterial();
            JPAKERound3Payload proof = new JPAKERound3Payload(NEWCOMER, receiveNumbers(1)[0]);
            Answer answer = judge.apply(() -> proves(self, proof, secret));
            String invite = answer.invite();
            send(new Answer(
                    answer.verdict(),
                    invite == null
                            ? null
                            : Base64.getEncoder()
                                    .encodeToString(crypt(Cipher.ENCRYPT_MODE, secret, invite.getBytes(UTF_8)))));
        } catch (CryptoException | GeneralSecurityException | ArithmeticException e) {
            throw new ProtocolException("a newcomer's numbers do not fit together");
        }
    }

    private static boolean proves(JPAKEParticipant self, JPAKERound3Payload proof, BigInteger secret) {
        try {
            self.validateRound3PayloadReceived(proof, secret);
            return true;
        } catch (CryptoException e) {
            return false;
        }
    }
}
