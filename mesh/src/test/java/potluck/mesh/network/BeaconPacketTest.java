package potluck.mesh.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.Test;
import potluck.platform.host.Endpoint;

class BeaconPacketTest {
    private final BeaconPacket packets = new BeaconPacket(new byte[] {1});
    private final Endpoint endpoint = new Endpoint("192.0.2.255", 65535);
    private final byte[] packet = packets.encode(endpoint);

    @Test
    void onlyItsOwnPoolReadsIt() {
        assertThat(packets.decode(packet)).contains(endpoint);
        assertThat(new BeaconPacket(new byte[] {2}).decode(packet)).isEmpty();
    }

    @Test
    void anyChangeVoidsIt() {
        for (int bit = 0; bit < 8 * packet.length; bit++) {
            byte[] changed = packet.clone();
            changed[bit / 8] = (byte) (changed[bit / 8] ^ (1 << (bit % 8)));
            assertThat(packets.decode(changed)).isEmpty();
        }
        for (int length : new int[] {0, packet.length - 1, packet.length + 1})
            assertThat(packets.decode(Arrays.copyOf(packet, length))).isEmpty();
    }
}
