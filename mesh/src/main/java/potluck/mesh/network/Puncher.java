package potluck.mesh.network;

import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.Socket;
import java.time.Duration;
import potluck.core.NodeId;
import potluck.platform.Json;
import potluck.platform.host.Endpoint;
import potluck.platform.time.Scheduler;
import potluck.protocol.peer.Handshake;
import potluck.protocol.peer.RelayProtocol;

/** Opens a way through two routers by a TCP simultaneous open, as {@link RelayProtocol} describes. */
final class Puncher {
    private static final Duration CONNECT_TIMEOUT = Duration.ofMillis(2500);
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(6);
    private static final long BETWEEN_TRIES_MILLIS = 100;

    private final PeerStreams streams;
    private final Links links;
    private final Dialer dialer;
    private final Scheduler scheduler;

    Puncher(PeerStreams streams, Links links, Dialer dialer, Scheduler scheduler) {
        this.streams = streams;
        this.links = links;
        this.dialer = dialer;
        this.scheduler = scheduler;
    }

    static void tellWhereItIs(Link link) throws IOException {
        link.frames().write(Handshake.ACCEPTED, link.remote().toString());
    }

    Link punch(NodeId node, NodeId observer) throws IOException, InterruptedException {
        Socket socket;
        try (Link toObserver = dialer.dialFromSharedPort(observer);
                PeerStream stream = streams.open(node, Purpose.PUNCH)) {
            offerHole(toObserver, stream);
            socket = connect(toObserver, readHole(stream));
        }
        try {
            return links.initiate(socket, Route.PUNCHED, node);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    void answer(PeerStream stream) throws IOException, InterruptedException {
        RelayProtocol.Hole theirs = readHole(stream);
        try (Link toObserver = dialer.dialFromSharedPort(theirs.observer())) {
            offerHole(toObserver, stream);
            Socket socket = connect(toObserver, theirs);
            scheduler.run(() -> serve(socket));
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            links.respond(socket, Route.PUNCHED, () -> {});
        } catch (IOException e) {
            // The circuit goes on through its relay.
        }
    }

    private void offerHole(Link toObserver, PeerStream stream) throws IOException {
        String seenAt =
                links.request(toObserver, Handshake.WHERE_AM_I, new byte[0]).text();
        stream.frames()
                .write(
                        RelayProtocol.HOLE,
                        Json.write(new RelayProtocol.Hole(toObserver.peer().node(), seenAt)));
    }

    private static RelayProtocol.Hole readHole(PeerStream stream) throws IOException {
        stream.readTimeout(ANSWER_TIMEOUT);
        return Json.read(stream.frames().read().payload(), RelayProtocol.Hole.class);
    }

    /** Some routers answer a dial that comes too early with a refusal. */
    private Socket connect(Link toObserver, RelayProtocol.Hole theirs) throws IOException, InterruptedException {
        Endpoint target = Link.endpoint(theirs.seenAt());
        for (long deadline = scheduler.nanos() + CONNECT_TIMEOUT.toNanos(); ; Thread.sleep(BETWEEN_TRIES_MILLIS)) {
            try {
                return dialer.connectFrom(toObserver.local().port(), target);
            } catch (ConnectException | NoRouteToHostException e) {
                if (scheduler.nanos() - deadline >= 0) throw e;
            }
        }
    }
}
