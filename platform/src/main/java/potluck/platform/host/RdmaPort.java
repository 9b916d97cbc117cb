package potluck.platform.host;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A port of an InfiniBand or RoCE adapter, as sysfs describes it.
 *
 * @param linkLayer InfiniBand, or Ethernet for RoCE
 * @param state ACTIVE when it can carry traffic
 * @param fabric equal for ports that can reach each other natively
 */
public record RdmaPort(String device, int port, String linkLayer, String state, double gigabits, String fabric) {
    public static final Path SYSFS = Path.of("/sys/class/infiniband");

    private static final List<String> ERROR_COUNTERS = List.of(
            "symbol_error",
            "link_downed",
            "link_error_recovery",
            "local_link_integrity_errors",
            "port_rcv_errors",
            "port_xmit_discards",
            "excessive_buffer_overrun_errors");

    public static List<RdmaPort> readAll(Path root, List<Nic> nics) {
        List<RdmaPort> ports = new ArrayList<>();
        for (Path device : SystemFiles.list(root)) {
            for (Path port : SystemFiles.list(device.resolve("ports"))) {
                if (port.getFileName().toString().matches("\\d{1,3}")) ports.add(read(device, port, nics));
            }
        }
        return ports;
    }

    private static RdmaPort read(Path device, Path port, List<Nic> nics) {
        String linkLayer = SystemFiles.read(port.resolve("link_layer"));
        Matcher rate = Pattern.compile("\\d+(\\.\\d+)?").matcher(SystemFiles.read(port.resolve("rate")));
        return new RdmaPort(
                device.getFileName().toString(),
                Integer.parseInt(port.getFileName().toString()),
                linkLayer,
                SystemFiles.read(port.resolve("state")).replaceFirst("^\\d+:\\s*", ""),
                rate.lookingAt() ? Double.parseDouble(rate.group()) : 0,
                linkLayer.equals("Ethernet") ? roceFabric(port, nics) : infiniBandFabric(port));
    }

    /** Most subnets keep the default prefix, so the subnet manager's address helps to tell them apart. */
    private static String infiniBandFabric(Path port) {
        String gid = SystemFiles.read(port.resolve("gids/0"));
        return "InfiniBand " + gid.substring(0, Math.min(gid.length(), 19)) + " manager "
                + SystemFiles.read(port.resolve("sm_lid"));
    }

    /** RoCE runs over an Ethernet interface, and reaches as far as that one's subnet. */
    private static String roceFabric(Path port, List<Nic> nics) {
        String name = SystemFiles.read(port.resolve("gid_attrs/ndevs/0"));
        return nics.stream()
                .filter(nic -> nic.name().equals(name))
                .findFirst()
                .map(nic -> "RoCE " + nic.block())
                .orElse("");
    }

    /** The error counters that are above zero. */
    public Map<String, Long> errors(Path root) {
        Map<String, Long> errors = new TreeMap<>();
        for (String counter : ERROR_COUNTERS) {
            long count = SystemFiles.number(root.resolve(device + "/ports/" + port + "/counters/" + counter), 0);
            if (count > 0) errors.put(counter, count);
        }
        return errors;
    }

    public boolean isActive() {
        return state.equals("ACTIVE");
    }

    public boolean isUsable() {
        return isActive() && !fabric.isEmpty();
    }

    /** As UCX and Open MPI name it. */
    public String label() {
        return device + ":" + port;
    }
}
