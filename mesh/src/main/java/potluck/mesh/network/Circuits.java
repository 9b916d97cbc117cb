package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.core.reservation.Timing;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.PolicyStore;
import potluck.platform.time.Scheduler;
import potluck.protocol.FramePipe;
import potluck.protocol.peer.CircuitFrame;
import potluck.protocol.peer.Handshake;

/** This node's circuits, one for each member that it has talked to. They carry streams, and messages. */
public final class Circuits implements PeerStreams, Routes {

    private static final Logger LOG = LoggerFactory.getLogger(Circuits.class);
    private static final Duration GOODBYE_TIMEOUT = Duration.ofMillis(700);
    private static final Duration LONG_MESSAGE_TIMEOUT = Duration.ofSeconds(10);

    private static final int LONG_MESSAGES_BYTES = 64 << 20;
    private static final int LEAST_CHARGE_BYTES = 64 << 10;

    private final Scheduler scheduler;
    private final Credential self;
    private final PoolSize poolSize;
    private final Circuit.Context context;
    private final Map<NodeId, Circuit> circuits = new ConcurrentHashMap<>();
    private final Queue<NodeId> oldestFirst = new ConcurrentLinkedQueue<>();
    private final Map<Character, Handler> handlers = new ConcurrentHashMap<>();
    private final Semaphore roomToServe = new Semaphore(Timing.MAX_SERVED_STREAMS);
    private final Semaphore roomForLongMessages = new Semaphore(LONG_MESSAGES_BYTES);
    private final Map<Object, Long> patience = new ConcurrentHashMap<>();
    private final Scheduler.Timer ticker;
    private volatile BiConsumer<Credential, byte[]> messageListener = (from, message) -> {};
    private volatile Consumer<NodeId> goodbyeListener = node -> {};
    private volatile boolean closed;

    Circuits(
            Credential self,
            Links links,
            Dialer dialer,
            AddressBook book,
            boolean relays,
            PolicyStore policy,
            Scheduler scheduler) {
        this.self = self;
        this.scheduler = scheduler;
        poolSize = new PoolSize(scheduler);
        RelayClient relayed = new RelayClient(new Unrelayed(), links, book, poolSize, scheduler);
        Puncher puncher = new Puncher(this, links, dialer, scheduler);
        if (relays) serve(Purpose.RELAY, new Relay(new Unrelayed(), book, scheduler)::serve);
        serve(Purpose.RELAYED, relayed::accept);
        serve(Purpose.PUNCH, puncher::answer);
        links.handle(Handshake.WHERE_AM_I, (link, body) -> Puncher.tellWhereItIs(link));
        context = new Circuit.Context(
                ThreadLocalRandom.current().nextLong(),
                links,
                new RouteFinder(links.self(), dialer, relayed, puncher, scheduler),
                scheduler,
                new Arrivals(),
                node -> goodbyeListener.accept(node),
                () -> patience.values().stream().mapToLong(each -> each).max().orElse(0));
        links.handle(Handshake.CIRCUIT, (link, body) -> {
            dialer.noteCall(link);
            circuitTo(link.peer().node()).accept(link, Handshake.Hello.decode(body));
        });
        serve(Purpose.LONG_MESSAGE, stream -> {
            stream.readTimeout(LONG_MESSAGE_TIMEOUT);
            messageListener.accept(stream.peer(), stream.frames().read().payload());
        });
        policy.onChange(changed ->
                scheduler.after(Links.EVICTION_GRACE, () -> circuits.values().forEach(Circuit::endIfEvicted)));
        ticker = scheduler.every(
                Duration.ofMillis(Timing.CIRCUIT_TICK_MILLIS),
                () -> circuits.values().forEach(Circuit::tick));
    }

    public PoolSize poolSize() {
        return poolSize;
    }

    private Circuit circuitTo(NodeId node) {
        Circuit circuit = circuits.computeIfAbsent(node, key -> {
            oldestFirst.add(node);
            return new Circuit(node, context);
        });
        if (closed) circuit.sayGoodbye();
        return circuit;
    }

    @Override
    public PeerStream open(NodeId node, Purpose purpose) throws IOException {
        if (node.equals(context.links().self())) return openOwn(purpose);
        return circuitTo(node).awaitSession(true).open(purpose);
    }

    private PeerStream openOwn(Purpose purpose) throws IOException {
        List<OwnStream> ends =
                FramePipe.pair().stream().map(pipe -> new OwnStream(self, pipe)).toList();
        if (context.receiver().onStream(purpose.code, ends.get(1))) return ends.get(0);
        ends.forEach(PeerStream::close);
        throw new IOException("this node serves too many streams");
    }

    @Override
    public Closeable bePatient(long millis) {
        Object key = new Object();
        patience.put(key, millis);
        return () -> patience.remove(key);
    }

    @Override
    public Optional<Route> to(NodeId node) {
        return Optional.ofNullable(circuits.get(node)).flatMap(Circuit::route);
    }

    @Override
    public Optional<Nat> nat() {
        // The oldest first, or each new circuit might change what the whole pool must be told.
        Map<NodeId, RouteHistory.Translation> seen = new LinkedHashMap<>();
        for (NodeId node : oldestFirst)
            circuitTo(node).translation().ifPresent(translation -> seen.put(node, translation));
        return seen.values().stream()
                .findFirst()
                .map(first -> new Nat(
                        first.seen().address(),
                        seen.values().stream()
                                .allMatch(
                                        each -> each.own().port() == each.seen().port()),
                        seen.keySet().stream().limit(Nat.MAX_ANCHORS).toList()));
    }

    @Override
    public long quietMillis() {
        return scheduler.millis()
                - circuits.values().stream()
                        .mapToLong(Circuit::otherMachineHeardAt)
                        .max()
                        .orElse(0);
    }

    @Override
    public void serve(Purpose purpose, Handler handler) {
        handlers.put(purpose.code, handler);
    }

    /**
     * Never blocks. A message outlives a broken link, but is lost if the peer cannot be reached or too many wait. A long
     * one takes a stream of its own, so that it holds up no other, and may be overtaken.
     */
    public void send(NodeId node, byte[] message) {
        if (message.length <= CircuitFrame.MAX_PAYLOAD) circuitTo(node).send(message);
        else if (roomForLongMessages.tryAcquire(chargeFor(message))) scheduler.run(() -> sendLong(node, message));
    }

    private static int chargeFor(byte[] message) {
        return Math.max(LEAST_CHARGE_BYTES, message.length);
    }

    private void sendLong(NodeId node, byte[] message) {
        try (PeerStream stream = open(node, Purpose.LONG_MESSAGE)) {
            stream.frames().write(Purpose.LONG_MESSAGE.code, message);
        } catch (IOException e) {
            LOG.debug("cannot send to {}: {}", node, e.toString());
        } finally {
            roomForLongMessages.release(chargeFor(message));
        }
    }

    /** {@code listener} runs on the thread that reads the circuit, and must not block. */
    public void onMessage(BiConsumer<Credential, byte[]> listener) {
        messageListener = listener;
    }

    /** {@code listener} hears of each peer that says that its agent stops. */
    public void onGoodbye(Consumer<NodeId> listener) {
        goodbyeListener = listener;
    }

    /** Gives what was sent a moment to arrive, and says goodbye. */
    void close() {
        closed = true;
        ticker.cancel();
        circuits.values().forEach(Circuit::sayGoodbye);
        long deadline = scheduler.nanos() + GOODBYE_TIMEOUT.toNanos();
        circuits.values().forEach(circuit -> circuit.close(deadline));
    }

    private final class Unrelayed implements UnrelayedStreams {
        @Override
        public PeerStream openUnrelayed(NodeId node, Purpose purpose) throws IOException {
            return circuitTo(node).awaitSession(false).open(purpose);
        }

        @Override
        public List<NodeId> neighbours() {
            List<NodeId> linked = new ArrayList<>();
            List<NodeId> idle = new ArrayList<>();
            circuits.forEach((node, circuit) -> {
                if (circuit.isNeighbour()) (circuit.hasLink() ? linked : idle).add(node);
            });
            Collections.shuffle(linked);
            Collections.shuffle(idle);
            return Stream.concat(linked.stream(), idle.stream()).toList();
        }
    }

    private final class Arrivals implements Multiplexer.Receiver {
        private final Semaphore spareBytes = new Semaphore(ReceiveWindow.SPARE_BYTES);

        @Override
        public Semaphore spareBytes() {
            return spareBytes;
        }

        @Override
        public void onMessage(Credential from, byte[] message) {
            messageListener.accept(from, message);
        }

        @Override
        public boolean onStream(char purpose, PeerStream stream) {
            Handler handler = handlers.get(purpose);
            if (handler == null || !roomToServe.tryAcquire()) return false;
            scheduler.run(() -> {
                try (stream) {
                    handler.serve(stream);
                } catch (IOException e) {
                    LOG.debug("a stream from {} has ended: {}", stream.peer().node(), e.toString());
                } finally {
                    roomToServe.release();
                }
            });
            return true;
        }
    }
}
