package potluck.agent.doctor;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.node.jobnet.Overlays;
import potluck.node.process.Sandbox;
import potluck.platform.host.Nic;
import potluck.platform.host.RdmaPort;
import potluck.platform.host.SystemFiles;

/**
 * What only a node itself can see.
 *
 * @param sandboxProblem why it wants a sandbox and has none
 * @param exposesSockets whether programs there listen on abstract sockets that its sandbox leaves open to jobs
 * @param freeBytes on the disk of its cache, or -1 if that is unknown
 */
record SelfReport(
        String java,
        @Nullable Failure sandboxProblem,
        boolean exposesSockets,
        long freeBytes,
        List<Counters> counters,
        boolean wsl,
        Overlays.Dropped dropped) {
    /**
     * The error counters of a network device that are above zero.
     *
     * @param packets how many it has carried, or 0 if every error counts
     */
    record Counters(String device, long packets, Map<String, Long> errors) {}

    private static final List<String> NIC_ERRORS =
            List.of("rx_errors", "rx_crc_errors", "tx_errors", "tx_carrier_errors", "collisions");

    static SelfReport ofThisMachine(
            @Nullable Sandbox sandbox, Path cacheDir, List<Nic> nics, List<RdmaPort> rdma, Overlays.Dropped dropped) {
        return new SelfReport(
                System.getProperty("java.version"),
                sandbox == null ? null : sandbox.problem().orElse(null),
                sandbox != null
                        && !sandbox.closesAbstractSockets()
                        && SystemFiles.read("/proc/net/unix").contains(" @"),
                freeBytes(cacheDir),
                Stream.concat(
                                nics.stream()
                                        .map(Nic::name)
                                        .distinct()
                                        .map(name -> countersOf(Path.of("/sys/class/net"), name)),
                                rdma.stream().map(port -> new Counters(port.label(), 0, port.errors(RdmaPort.SYSFS))))
                        .toList(),
                isWsl2(SystemFiles.read("/proc/sys/kernel/osrelease")),
                dropped);
    }

    static boolean isWsl2(String kernelRelease) {
        return kernelRelease.contains("microsoft-standard");
    }

    static Counters countersOf(Path root, String device) {
        Path statistics = root.resolve(device).resolve("statistics");
        Map<String, Long> errors = new TreeMap<>();
        for (String counter : NIC_ERRORS) {
            long count = SystemFiles.number(statistics.resolve(counter), 0);
            if (count > 0) errors.put(counter, count);
        }
        return new Counters(
                device,
                SystemFiles.number(statistics.resolve("rx_packets"), 0)
                        + SystemFiles.number(statistics.resolve("tx_packets"), 0),
                errors);
    }

    private static long freeBytes(Path directory) {
        // Before the first start there is no cache yet; it will be on the disk of its nearest parent.
        for (Path path = directory; path != null; path = path.getParent()) {
            if (Files.exists(path)) return path.toFile().getUsableSpace();
        }
        return -1;
    }
}
