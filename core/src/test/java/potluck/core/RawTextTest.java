package potluck.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RawTextTest {
    @Test
    void anyBytesComeBackUnchanged() {
        Random random = new Random(1);
        byte[] awkward = HexFormat.of().parseHex("0041808f909fa0b2bfc0c3e0edf0f4ff");
        for (int round = 0; round < 20_000; round++) {
            byte[] bytes = new byte[random.nextInt(8)];
            for (int i = 0; i < bytes.length; i++) bytes[i] = awkward[random.nextInt(awkward.length)];
            assertThat(RawText.encode(RawText.decode(bytes, 0, bytes.length))).isEqualTo(bytes);
        }
    }

    @Test
    void wordsMayBeEmptyOrBeyondAscii() {
        assertThat(RawText.words("a b\0\0é😀\0".getBytes(UTF_8))).containsExactly("a b", "", "é😀");
    }
}
