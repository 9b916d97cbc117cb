package potluck.mesh.identity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.zip.CRC32;
import org.bouncycastle.util.encoders.Base32;
import potluck.core.FailureException;
import potluck.platform.settings.PeerAddress;

/** Any text is an invite that survives another round trip, or else a failure. */
public final class InviteFuzzer {
    private InviteFuzzer() {}

    public static List<byte[]> seeds() {
        String text = new Owner("physics", "11".repeat(32), "22".repeat(32))
                .invite(List.of(new PeerAddress("192.0.2.1", 7800)))
                .encode();
        return List.of(
                text.getBytes(UTF_8),
                Base32.decode(text.substring("potluck1-".length()).toUpperCase(Locale.ROOT)));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        check(new String(input, UTF_8));
        // No fuzzer guesses a checksum, so the input is also tried with a right one.
        ByteBuffer bytes = ByteBuffer.wrap(Arrays.copyOf(input, Math.max(10, input.length / 5 * 5)));
        bytes.putShort((short) bytes.capacity());
        CRC32 crc = new CRC32();
        crc.update(bytes.array(), 0, bytes.capacity() - 4);
        bytes.putInt(bytes.capacity() - 4, (int) crc.getValue());
        check("potluck1-" + Base32.toBase32String(bytes.array()));
    }

    private static void check(String text) {
        Invite invite;
        try {
            invite = Invite.parse(text);
        } catch (FailureException refused) {
            assertThat(refused.failure().status()).isEqualTo(125);
            return;
        }
        assertThat(Invite.parse(invite.encode()).addresses()).isEqualTo(invite.addresses());
    }
}
