package potluck.platform.state;

import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;

/** Names this machine by a network adapter, since hostnames and machine ids repeat in a cloned lab. */
final class HardwareAddress {
    private HardwareAddress() {}

    /** The folder this machine already has under {@code root}, even if it has gained an adapter since. */
    static String folderUnder(Path root) {
        List<String> folders = new ArrayList<>();
        try {
            List<NetworkInterface> adapters =
                    new ArrayList<>(Collections.list(NetworkInterface.getNetworkInterfaces()));
            // Bridges for containers and virtual machines may have one address in every copy of an image.
            adapters.removeIf(adapter -> adapter.getName().matches("(docker|virbr|veth|br-|lxc|lxd|vbox|vmnet).*"));
            adapters.sort(Comparator.comparingInt(NetworkInterface::getIndex));
            for (NetworkInterface adapter : adapters) {
                byte[] address = adapter.getHardwareAddress();
                if (address != null) folders.add("machine-" + HexFormat.of().formatHex(address));
            }
        } catch (SocketException e) {
            // No adapters: the fallback below serves.
        }
        return folders.stream()
                .filter(folder -> Files.isDirectory(root.resolve(folder)))
                .findFirst()
                .orElse(folders.isEmpty() ? "machine-offline" : folders.get(0));
    }
}
