package potluck.mesh.network;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.platform.Causes;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.settings.PeerAddress;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;

/** Opens links. A node may have many addresses, of which any can be dead or lead to some other machine. */
public final class Dialer {
    static final Duration CONNECT_TIMEOUT = Duration.ofMillis(2500);
    private static final Duration HEAD_START = Duration.ofMillis(150);

    /** None of a node's addresses led to it. */
    static final class UnreachableException extends IOException {
        private final transient Map<PeerAddress, Exception> errors;

        UnreachableException(Map<PeerAddress, Exception> errors) {
            super(errors.entrySet().stream()
                    .map(each -> each.getKey() + ": " + Causes.of(each.getValue()))
                    .sorted()
                    .collect(Collectors.joining("; ")));
            this.errors = errors;
        }

        /** Whether nothing listens at {@code address}. */
        boolean isRefusedAt(String address) {
            return errors.entrySet().stream()
                    .anyMatch(each ->
                            each.getKey().host().equals(address) && each.getValue() instanceof ConnectException);
        }

        boolean isRefusedEverywhere() {
            return errors.values().stream().allMatch(ConnectException.class::isInstance);
        }
    }

    private final Network network;
    private final Links links;
    private final Scope scope;
    private final AddressBook book;
    private final Scheduler scheduler;
    private volatile List<Endpoint> own = List.of();

    Dialer(Network network, Links links, Scope scope, AddressBook book, Scheduler scheduler) {
        this.network = network;
        this.links = links;
        this.scope = scope;
        this.book = book;
        this.scheduler = scheduler;
    }

    /** A member has dialled this node, which shows a way back. */
    void noteCall(Link link) {
        if (!link.route().isRelayed()) book.calledFrom(link.peer().node(), link.remoteAddress());
    }

    /** Many nodes have the same private address, and at this node's own there is only this node. */
    void avoid(List<Endpoint> ownEndpoints) {
        own = ownEndpoints;
    }

    /** It may ask a name server, unless this agent keeps to loopback. */
    public Endpoint resolve(PeerAddress peer) throws UnknownHostException {
        Optional<Endpoint> numeric = peer.endpoint();
        if (numeric.isPresent()) return numeric.get();
        if (peer.host().equals("localhost")) return new Endpoint(Nic.LOOPBACK.address(), peer.port());
        if (scope.loopbackOnly())
            throw new UnknownHostException("this agent listens on loopback only, and looks up no names");
        return new Endpoint(network.resolve(peer.host()), peer.port());
    }

    /** Reaches whichever member is at {@code endpoint}. */
    public Link dial(Endpoint endpoint) throws IOException {
        return secure(network.connect(permitted(endpoint), CONNECT_TIMEOUT), null);
    }

    /** {@code handshakes} counts the addresses that have answered, and may yet prove to be the node's. */
    Link dial(NodeId node, AtomicInteger handshakes) throws IOException {
        return dial(node, false, handshakes);
    }

    /** From a port that {@link #connectFrom} can use too. */
    Link dialFromSharedPort(NodeId node) throws IOException {
        return dial(node, true, new AtomicInteger());
    }

    Socket connectFrom(int port, Endpoint endpoint) throws IOException {
        return network.connectFrom(port, permitted(endpoint), CONNECT_TIMEOUT);
    }

    /** Tries the address that worked last, and soon after all others at once. */
    private Link dial(NodeId node, boolean sharedPort, AtomicInteger handshakes) throws IOException {
        List<PeerAddress> addresses = book.addresses(node).stream()
                .filter(each -> each.endpoint()
                        .map(endpoint -> scope.permits(endpoint.address()) && !own.contains(endpoint))
                        .orElse(true))
                .toList();
        if (addresses.isEmpty()) throw new IOException("no address of it is known");
        CompletableFuture<Link> winner = new CompletableFuture<>();
        CompletableFuture<Boolean> firstAnswered = new CompletableFuture<>();
        Map<PeerAddress, Exception> errors = new ConcurrentHashMap<>();
        for (PeerAddress address : addresses) {
            boolean first = address.equals(addresses.get(0));
            scheduler.run(() -> {
                try {
                    if (!first && Futures.within(HEAD_START, firstAnswered).orElse(false)) {
                        // The first address is alive, so its handshake gets more time before others compete.
                        Futures.within(HEAD_START.multipliedBy(4), winner);
                    }
                    if (winner.isDone()) return;
                    Endpoint endpoint = permitted(resolve(address));
                    Socket socket = sharedPort ? connectFrom(0, endpoint) : network.connect(endpoint, CONNECT_TIMEOUT);
                    if (first) firstAnswered.complete(true);
                    if (winner.isDone()) {
                        socket.close();
                        return;
                    }
                    handshakes.incrementAndGet();
                    try {
                        Link link = secure(socket, node);
                        if (winner.complete(link)) book.worked(node, endpoint);
                        else link.close();
                    } finally {
                        handshakes.decrementAndGet();
                    }
                } catch (IOException | RuntimeException e) {
                    errors.put(address, e);
                    if (first) firstAnswered.complete(false);
                    if (errors.size() == addresses.size()) winner.completeExceptionally(e);
                }
            });
        }
        try {
            return winner.get();
        } catch (ExecutionException e) {
            throw new UnreachableException(errors);
        } catch (InterruptedException e) {
            if (!winner.cancel(false) && !winner.isCompletedExceptionally())
                winner.join().close();
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private Endpoint permitted(Endpoint endpoint) throws IOException {
        if (!scope.permits(endpoint.address()))
            throw new IOException("this agent listens on loopback only, and sends nothing elsewhere");
        return endpoint;
    }

    private Link secure(Socket socket, @Nullable NodeId expected) throws IOException {
        try {
            return links.initiate(socket, Route.DIRECT, expected);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }
}
