package potluck.mesh.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import potluck.platform.host.Endpoint;

/** A packet is read only if it is the very one that this pool would send. */
public final class BeaconFuzzer {
    private static final BeaconPacket PACKETS = new BeaconPacket(new byte[] {1});

    private BeaconFuzzer() {}

    public static List<byte[]> seeds() {
        return List.of(PACKETS.encode(new Endpoint("192.0.2.1", 7800)));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        PACKETS.decode(input)
                .ifPresent(endpoint -> assertThat(PACKETS.encode(endpoint)).isEqualTo(input));
    }
}
