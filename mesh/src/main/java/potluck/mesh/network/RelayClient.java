package potluck.mesh.network;

import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.peer.RelayProtocol;

/** Makes and takes links that run through a {@link Relay}. */
final class RelayClient {
    private static final int ASKED_AT_ONCE = 4;
    private static final int MAX_ASKED = 16;
    // A relay whose offer is later than the first by this much is too far to be the better one.
    private static final Duration OTHER_OFFERS = Duration.ofMillis(40);
    private static final Duration BETWEEN_GROUPS = Duration.ofMillis(500);

    /** {@code cost} is the round trip through the relay, and what it adds for being busy. */
    private record Offer(PeerStream stream, long cost) {}

    private final UnrelayedStreams streams;
    private final Links links;
    private final AddressBook book;
    private final PoolSize poolSize;
    private final Scheduler scheduler;

    RelayClient(UnrelayedStreams streams, Links links, AddressBook book, PoolSize poolSize, Scheduler scheduler) {
        this.streams = streams;
        this.links = links;
        this.book = book;
        this.poolSize = poolSize;
        this.scheduler = scheduler;
    }

    boolean isInVeryLargePool() {
        return poolSize.isVeryLarge();
    }

    boolean isBehindNat(NodeId node) {
        return book.find(node).filter(contact -> !contact.anchors().isEmpty()).isPresent();
    }

    /** Serves a link that another member has asked a relay for, until it ends. */
    void accept(PeerStream stream) throws IOException {
        stream.frames().write(RelayProtocol.HERE);
        links.respond(new StreamSocket(stream), Route.through(stream.peer().node()), () -> {});
    }

    Link open(NodeId node, @Nullable NodeId lastRelay) throws IOException {
        PeerStream stream = best(node, candidates(node, lastRelay));
        try {
            return links.initiate(
                    new StreamSocket(stream), Route.through(stream.peer().node()), node);
        } catch (IOException e) {
            stream.close();
            throw e;
        }
    }

    private List<NodeId> candidates(NodeId node, @Nullable NodeId lastRelay) {
        return Stream.of(
                        Stream.ofNullable(lastRelay),
                        book.find(node).stream().flatMap(contact -> contact.anchors().stream()),
                        streams.neighbours().stream())
                .flatMap(nodes -> nodes)
                .filter(relay -> !relay.equals(node) && !relay.equals(links.self()))
                .distinct()
                .limit(MAX_ASKED)
                .toList();
    }

    /** Asks a few, and a few more each time that those have refused or are slow. */
    @SuppressWarnings("FutureReturnValueIgnored") // they only close what is left over
    private PeerStream best(NodeId node, List<NodeId> candidates) throws IOException {
        List<CompletableFuture<Offer>> offers = new ArrayList<>();
        CompletableFuture<Offer> any = new CompletableFuture<>();
        // Each relay that is asked may cost two more circuits, and a job may be asking for hundreds of nodes.
        int atOnce = isInVeryLargePool() ? 1 : ASKED_AT_ONCE;
        for (NodeId relay : candidates) {
            if (offers.size() % atOnce == 0) Futures.within(BETWEEN_GROUPS, CompletableFuture.anyOf(any, all(offers)));
            if (any.isDone()) break;
            CompletableFuture<Offer> offer = scheduler.call(() -> ask(relay, node));
            offer.thenAccept(any::complete);
            offers.add(offer);
        }
        Futures.within(Relay.ANSWER_TIMEOUT, CompletableFuture.anyOf(any, all(offers)));
        Futures.within(OTHER_OFFERS, all(offers));
        Optional<Offer> best = offers.stream()
                .flatMap(offer -> Futures.within(Duration.ZERO, offer).stream())
                .min(Comparator.comparingLong(Offer::cost));
        offers.forEach(offer -> offer.thenAccept(other -> {
            if (!best.equals(Optional.of(other))) other.stream().close();
        }));
        return best.orElseThrow(() -> new SocketException("no member relays to it")).stream();
    }

    private static CompletableFuture<Void> all(List<CompletableFuture<Offer>> offers) {
        return CompletableFuture.allOf(offers.toArray(CompletableFuture<?>[]::new));
    }

    private Offer ask(NodeId relay, NodeId node) throws IOException {
        PeerStream stream = streams.openUnrelayed(relay, Purpose.RELAY);
        try {
            long start = scheduler.nanos();
            stream.readTimeout(Relay.ANSWER_TIMEOUT);
            stream.frames().write(RelayProtocol.TARGET, node.value());
            int busy = RelayProtocol.busyMillis(stream.frames().read());
            return new Offer(stream, TimeUnit.NANOSECONDS.toMillis(scheduler.nanos() - start) + busy);
        } catch (IOException e) {
            stream.close();
            throw e;
        }
    }
}
