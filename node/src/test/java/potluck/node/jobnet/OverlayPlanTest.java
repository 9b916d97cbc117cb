package potluck.node.jobnet;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.core.NodeId;
import potluck.platform.host.Ipv4;

class OverlayPlanTest {
    private static final NodeId ASH = new NodeId("ash");
    private static final NodeId BIRCH = new NodeId("birch");
    private static final OverlayPlan PLAN = new OverlayPlan(List.of(ASH, BIRCH));

    static byte[] packet(String from, String to, int length) {
        return ByteBuffer.allocate(length)
                .put((byte) 0x45)
                .putChar(2, (char) length)
                .putInt(12, Ipv4.parse(from))
                .putInt(16, Ipv4.parse(to))
                .array();
    }

    @ParameterizedTest
    @CsvSource({
        "10.77.0.1, 10.77.0.2, 20, birch",
        "10.77.0.1, 10.77.0.2, 65340, birch",
        "10.77.0.1, 10.77.0.2, 65341,",
        "10.77.0.2, 10.77.0.2, 40,",
        "127.0.0.1, 10.77.0.2, 40,",
        "10.77.0.1, 10.77.0.3, 40,",
        "10.77.0.1, 10.77.0.0, 40,",
        "10.77.0.1, 192.168.0.1, 40,"
    })
    void onlyAPacketFromItsSenderToAMemberHasADestination(String from, String to, int length, @Nullable String node) {
        assertThat(PLAN.destination(ASH, packet(from, to, length), length))
                .isEqualTo(node == null ? null : new NodeId(node));
    }

    @Test
    void aPacketThatIsCutOrAlteredIsDroppedOrStillFromItsSender() {
        Random random = new Random(14);
        for (int round = 0; round < 100_000; round++) {
            byte[] packet = packet("10.77.0.1", "10.77.0.2", 40);
            packet[random.nextInt(20)] = (byte) random.nextInt();
            int length = random.nextBoolean() ? 40 : random.nextInt(40);
            if (PLAN.destination(ASH, Arrays.copyOf(packet, length), length) == null) continue;
            ByteBuffer header = ByteBuffer.wrap(packet);
            assertThat(List.of(packet[0] >> 4, (int) header.getChar(2), header.getInt(12)))
                    .containsExactly(4, length, Ipv4.parse("10.77.0.1"));
        }
    }
}
