package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.MulticastSocket;
import java.net.NetworkInterface;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.Quietly;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.time.Scheduler;

/** Finds members on the local network by multicast. A beacon only ever yields an address to try over TLS. */
public final class Beacon implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Beacon.class);
    private static final Endpoint GROUP = new Endpoint("239.255.78.1", 7799);

    private final BeaconPacket packets;
    private final Network network;
    private final Scope scope;
    private final Scheduler scheduler;
    private final Set<String> joined = new HashSet<>();
    private @Nullable MulticastSocket socket;

    public Beacon(byte[] key, Network network, Scope scope, Scheduler scheduler) {
        this.packets = new BeaconPacket(key);
        this.network = network;
        this.scope = scope;
        this.scheduler = scheduler;
    }

    /** Does nothing on loopback, or where the port is taken: the other ways to find peers remain. */
    public synchronized void start(Consumer<Endpoint> onHeard) {
        if (scope.loopbackOnly()) return;
        try {
            MulticastSocket opened = network.multicast(GROUP);
            socket = opened;
            scheduler.run(() -> listen(opened, onHeard));
        } catch (IOException e) {
            LOG.warn("no beacon: {}", e.toString());
        }
    }

    private void listen(MulticastSocket opened, Consumer<Endpoint> onHeard) throws IOException {
        byte[] buffer = new byte[BeaconPacket.LENGTH + 1];
        while (true) {
            DatagramPacket packet = new DatagramPacket(buffer, buffer.length);
            try {
                opened.receive(packet);
            } catch (IOException e) {
                if (opened.isClosed()) return;
                throw e;
            }
            packets.decode(Arrays.copyOf(buffer, packet.getLength())).ifPresent(onHeard);
        }
    }

    public void listenOn(List<Nic> nics) {
        pulse(nics, 0);
    }

    /** Listens on each of {@code nics}, and sends there that this agent has {@code port}. */
    public void announce(List<Nic> nics, int port) {
        pulse(nics, port);
    }

    private synchronized void pulse(List<Nic> nics, int port) {
        boolean announce = port != 0;
        MulticastSocket opened = socket;
        if (opened == null) return;
        for (Nic nic : nics) {
            if (!announce && joined.contains(nic.name())) continue;
            try {
                NetworkInterface adapter = NetworkInterface.getByName(nic.name());
                if (adapter == null || !adapter.supportsMulticast()) continue;
                if (joined.add(nic.name())) opened.joinGroup(GROUP.socketAddress(), adapter);
                if (!announce) continue;
                byte[] packet = packets.encode(new Endpoint(nic.address(), port));
                opened.setNetworkInterface(adapter);
                opened.send(new DatagramPacket(packet, packet.length, GROUP.socketAddress()));
            } catch (IOException e) {
                LOG.debug("no beacon on {}: {}", nic.name(), e.toString());
            }
        }
    }

    @Override
    public synchronized void close() {
        Quietly.close(socket);
    }
}
