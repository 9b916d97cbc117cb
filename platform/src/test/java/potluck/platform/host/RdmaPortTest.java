package potluck.platform.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;

/** The trees follow the kernel's Documentation/ABI/stable/sysfs-class-infiniband. */
class RdmaPortTest {
    @TempDir
    Path root;

    private void port(String port, String linkLayer, String state, String rate, String manager) throws IOException {
        Path directory = root.resolve(port);
        Fixtures.put(directory, "link_layer", linkLayer + "\n");
        Fixtures.put(directory, "state", state + "\n");
        Fixtures.put(directory, "rate", rate + "\n");
        Fixtures.put(directory, "sm_lid", manager + "\n");
        Fixtures.put(
                directory, "gids/0", "fe80:0000:0000:0000:0002:c903:0000:%04x\n".formatted(port.hashCode() & 0xffff));
    }

    @Test
    void infiniBandPortsOfOneSubnetShareAFabricWhateverTheirRates() throws IOException {
        port("mlx4_0/ports/1", "InfiniBand", "4: ACTIVE", "2.5 Gb/sec (1X SDR)", "0x1");
        port("mlx4_0/ports/2", "InfiniBand", "1: DOWN", "10 Gb/sec (4X)", "0x0");
        port("mlx5_0/ports/1", "InfiniBand", "4: ACTIVE", "100 Gb/sec (4X EDR)", "0x1");
        port("mlx5_1/ports/1", "InfiniBand", "4: ACTIVE", "100 Gb/sec (4X EDR)", "0x7");
        List<RdmaPort> ports = RdmaPort.readAll(root, List.of());

        assertThat(ports)
                .extracting(RdmaPort::label, RdmaPort::state, RdmaPort::gigabits, RdmaPort::isUsable)
                .containsExactly(
                        tuple("mlx4_0:1", "ACTIVE", 2.5, true),
                        tuple("mlx4_0:2", "DOWN", 10.0, false),
                        tuple("mlx5_0:1", "ACTIVE", 100.0, true),
                        tuple("mlx5_1:1", "ACTIVE", 100.0, true));
        assertThat(ports.get(2).fabric())
                .isEqualTo(ports.get(0).fabric())
                .isNotEqualTo(ports.get(3).fabric());
    }

    @Test
    void roceReachesAsFarAsItsInterfacesSubnet() throws IOException {
        port("mlx5_0/ports/1", "Ethernet", "4: ACTIVE", "25 Gb/sec (1X EDR)", "0x0");
        Fixtures.put(root, "mlx5_0/ports/1/gid_attrs/ndevs/0", "eth2\n");

        assertThat(RdmaPort.readAll(root, List.of(new Nic("eth2", "192.0.2.7", 24, 1500, 0))))
                .extracting(RdmaPort::fabric)
                .containsExactly("RoCE 192.0.2.0/24");
        assertThat(RdmaPort.readAll(root, List.of()))
                .extracting(RdmaPort::isUsable)
                .containsExactly(false);
    }

    @Test
    void onlyErrorsAboveZeroAreCounted() throws IOException {
        Map<String, String> counters = Map.of(
                "symbol_error", "12", "link_downed", "0", "port_rcv_errors", "N/A (no PMA)", "port_xmit_data", "99");
        for (var counter : counters.entrySet())
            Fixtures.put(root, "mlx5_0/ports/1/counters/" + counter.getKey(), counter.getValue() + "\n");
        RdmaPort port = RdmaPort.readAll(root, List.of()).get(0);

        assertThat(port.errors(root)).isEqualTo(Map.of("symbol_error", 12L));
        assertThat(port.isUsable()).isFalse();
    }

    @Test
    void mostMachinesHaveNone() {
        assertThat(RdmaPort.readAll(root.resolve("missing"), List.of())).isEmpty();
    }
}
