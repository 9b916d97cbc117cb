package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.reservation.Timing;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.settings.Settings;
import potluck.platform.time.Scheduler;

/**
 * The agent's one port. Each handshake has its own thread and deadline, and when strangers fill the places
 * for handshakes, the busiest address loses its oldest: garbage and idle connections delay no member.
 */
public final class Listener implements Closeable {
    /** How many ports from the default on are tried. */
    public static final int PORT_SEARCH = 64;

    private static final Logger LOG = LoggerFactory.getLogger(Listener.class);
    private static final int MAX_HANDSHAKES = 128;
    private static final int FIRST_UNPRIVILEGED_PORT = 1024;
    private static final int BACKLOG = 512;
    private static final String EVERYWHERE = "0.0.0.0";

    private final Network network;
    private final Scope scope;
    private final Scheduler scheduler;
    private final Map<String, ServerSocket> sockets = new ConcurrentHashMap<>();
    private final Set<Socket> shaking = new LinkedHashSet<>();
    private final Semaphore room = new Semaphore(Timing.MAX_LINKS);
    private final int port;

    /** Takes the port that the user chose, or else the first free one, trying the one it had before first. */
    public Listener(
            Network network, Scope scope, Optional<Integer> chosen, Optional<Integer> before, Scheduler scheduler) {
        this.network = network;
        this.scheduler = scheduler;
        this.scope = scope;
        port = bindFirstFree(chosen, before);
    }

    private int bindFirstFree(Optional<Integer> chosen, Optional<Integer> before) {
        List<Integer> candidates = chosen.map(List::of)
                .orElseGet(() -> Stream.concat(
                                before.stream(),
                                IntStream.range(0, PORT_SEARCH).mapToObj(i -> Settings.DEFAULT_PORT + i))
                        .toList());
        String cause = "";
        for (int candidate : candidates) {
            try {
                for (String address : addresses(network.interfaces())) bind(address, candidate);
                return candidate;
            } catch (IOException e) {
                close();
                cause = explain(e, candidate);
            }
        }
        throw Failure.cannot(
                        "cannot listen on port " + candidates.get(0) + (chosen.isPresent() ? "" : " or those after it"),
                        cause,
                        "choose another with --port, or pass --port '' to take the next free one")
                .exception();
    }

    /** The addresses are this machine's own, so only two things make a bind fail. */
    private static String explain(IOException error, int port) {
        if (!(error instanceof BindException)) return Causes.of(error);
        return "the port is in use by another program"
                + (port < FIRST_UNPRIVILEGED_PORT ? ", or is only for root" : "");
    }

    private Set<String> addresses(List<Nic> nics) {
        if (scope.listensEverywhere()) return Set.of(EVERYWHERE);
        Set<String> addresses = new LinkedHashSet<>();
        scope.forAgents(nics).forEach(nic -> addresses.add(nic.address()));
        // Agents of one machine find each other here.
        if (!scope.loopbackOnly()) addresses.add(Nic.LOOPBACK.address());
        return addresses;
    }

    private ServerSocket bind(String address, int candidate) throws IOException {
        ServerSocket socket = network.listen(new Endpoint(address, candidate), BACKLOG);
        sockets.put(address, socket);
        return socket;
    }

    int port() {
        return port;
    }

    void start(Links links) {
        sockets.values().forEach(socket -> scheduler.run(() -> accept(socket, links)));
    }

    void refresh(Links links, List<Nic> nics) throws IOException {
        for (String address : addresses(nics)) {
            if (sockets.containsKey(address)) continue;
            ServerSocket socket = bind(address, port);
            scheduler.run(() -> accept(socket, links));
        }
    }

    private void accept(ServerSocket server, Links links) throws InterruptedException {
        while (!server.isClosed()) {
            try {
                Socket socket = server.accept();
                if (room.tryAcquire()) {
                    admit(socket);
                    scheduler.run(() -> serve(socket, links));
                } else {
                    socket.close();
                }
            } catch (IOException e) {
                if (server.isClosed()) return;
                LOG.warn("cannot accept a connection: {}", e.toString());
                // Most likely there are no descriptors left, and trying at once would spin.
                Thread.sleep(200);
            }
        }
    }

    private void serve(Socket socket, Links links) {
        // A timeout on reads alone would let a stranger stay by sending a byte now and then.
        Scheduler.Timer deadline = scheduler.after(Links.HANDSHAKE_TIMEOUT, socket::close);
        try (socket) {
            links.respond(socket, Route.DIRECT, () -> {
                deadline.cancel();
                settle(socket);
            });
        } catch (IOException e) {
            LOG.debug(
                    "a connection from {} has ended: {}",
                    socket.getInetAddress().getHostAddress(),
                    e.toString());
        } finally {
            deadline.cancel();
            settle(socket);
            room.release();
        }
    }

    private synchronized void admit(Socket socket) {
        if (shaking.size() >= MAX_HANDSHAKES) {
            Map<InetAddress, Long> counts =
                    shaking.stream().collect(Collectors.groupingBy(Socket::getInetAddress, Collectors.counting()));
            Socket oldestOfBusiest = Collections.max(
                    shaking, Comparator.comparing(each -> counts.getOrDefault(each.getInetAddress(), 0L)));
            shaking.remove(oldestOfBusiest);
            Quietly.close(oldestOfBusiest);
        }
        shaking.add(socket);
    }

    private synchronized void settle(Socket socket) {
        shaking.remove(socket);
    }

    Network network() {
        return network;
    }

    Scope scope() {
        return scope;
    }

    @Override
    public void close() {
        sockets.values().forEach(Quietly::close);
        sockets.clear();
    }
}
