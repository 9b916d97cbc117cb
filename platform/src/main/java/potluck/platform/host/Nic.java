package potluck.platform.host;

import java.net.Inet4Address;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * One IPv4 address of a network interface that is up.
 *
 * @param megabits the link's rate as the kernel gives it, or 0
 */
public record Nic(String name, String address, int prefix, int mtu, int megabits) {
    public static final Nic LOOPBACK = new Nic("lo", "127.0.0.1", 8, 65536, 0);

    private static final int MAX_NICS = 16;

    public Nic {
        Ipv4.parse(address);
        if (prefix < 0 || prefix > 32 || !name.matches("[^\\s/,]{1,32}"))
            throw new IllegalArgumentException("not an interface");
    }

    /** All but loopback, those with a device behind them first. */
    public static List<Nic> all() {
        List<Nic> nics = new ArrayList<>();
        try {
            for (NetworkInterface adapter : Collections.list(NetworkInterface.getNetworkInterfaces())) {
                if (adapter.isLoopback() || !adapter.isUp()) continue;
                int megabits =
                        (int) Math.max(0, SystemFiles.number(Path.of("/sys/class/net", adapter.getName(), "speed"), 0));
                for (InterfaceAddress address : adapter.getInterfaceAddresses()) {
                    if (!(address.getAddress() instanceof Inet4Address)) continue;
                    nics.add(new Nic(
                            adapter.getName(),
                            address.getAddress().getHostAddress(),
                            address.getNetworkPrefixLength(),
                            adapter.getMTU(),
                            megabits));
                }
            }
        } catch (SocketException e) {
            // An interface vanished meanwhile, or there is none; the next look will tell.
        }
        return nics.stream()
                .sorted(Comparator.comparing(Nic::isVirtual)
                        .thenComparing(Nic::isBridge)
                        .thenComparing(Nic::name))
                .limit(MAX_NICS)
                .toList();
    }

    private boolean isVirtual() {
        return !Files.exists(Path.of("/sys/class/net", name, "device"));
    }

    private boolean isBridge() {
        return name.matches("(docker|virbr|br-|lxc|lxd|cni|podman).*");
    }

    /** The network in CIDR form. */
    public String block() {
        return Ipv4.block(address, prefix);
    }

    public boolean contains(String other) {
        return Ipv4.sameBlock(address, other, prefix);
    }
}
