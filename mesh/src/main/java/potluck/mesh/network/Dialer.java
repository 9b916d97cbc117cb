package potluck.mesh.network;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.platform.Causes;
import potluck.platform.host.Endpoint;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;

/** Opens links. A node may have many addresses, of which any can be dead or lead to some other machine. */
public final class Dialer {
    static final Duration CONNECT_TIMEOUT = Duration.ofMillis(2500);
    private static final Duration HEAD_START = Duration.ofMillis(150);

    /** None of a node's addresses led to it. */
    static final class UnreachableException extends IOException {
        private final transient Map<Endpoint, Exception> errors;

        UnreachableException(Map<Endpoint, Exception> errors) {
            super(errors.entrySet().stream()
                    .map(each -> each.getKey() + ": " + Causes.of(each.getValue()))
                    .sorted()
                    .collect(Collectors.joining("; ")));
            this.errors = errors;
        }

        /** Whether nothing listens where the node was last seen, or else nothing at any of its addresses. */
        boolean nothingListens(String lastAddress) {
            List<Endpoint> refused = errors.keySet().stream()
                    .filter(endpoint -> errors.get(endpoint) instanceof ConnectException)
                    .toList();
            return refused.size() == errors.size()
                    || refused.stream().anyMatch(endpoint -> endpoint.address().equals(lastAddress));
        }
    }

    private final Network network;
    private final Links links;
    private final Scope scope;
    private final AddressBook book;
    private final Scheduler scheduler;

    Dialer(Network network, Links links, Scope scope, AddressBook book, Scheduler scheduler) {
        this.network = network;
        this.links = links;
        this.scope = scope;
        this.book = book;
        this.scheduler = scheduler;
    }

    /** A member has dialled this node, which shows a way back. */
    void noteCall(Link link) {
        book.calledFrom(link.peer().node(), link.remoteAddress());
    }

    /** Reaches whichever member is at {@code endpoint}. */
    public Link dial(Endpoint endpoint) throws IOException {
        return open(endpoint, null, () -> true);
    }

    /** Tries the address that worked last, and soon after all others at once. */
    Link dial(NodeId node) throws IOException {
        List<Endpoint> endpoints = book.endpoints(node).stream()
                .filter(each -> scope.permits(each.address()))
                .toList();
        if (endpoints.isEmpty()) throw new IOException("no address of it is known");
        CompletableFuture<Link> winner = new CompletableFuture<>();
        CompletableFuture<Boolean> firstAnswered = new CompletableFuture<>();
        Map<Endpoint, Exception> errors = new ConcurrentHashMap<>();
        for (Endpoint endpoint : endpoints) {
            boolean first = endpoint.equals(endpoints.get(0));
            scheduler.run(() -> {
                try {
                    if (!first && Futures.within(HEAD_START, firstAnswered).orElse(false)) {
                        // The first address is alive, so its handshake gets more time before others compete.
                        Futures.within(HEAD_START.multipliedBy(4), winner);
                    }
                    if (winner.isDone()) return;
                    Link link = open(endpoint, node, () -> {
                        if (first) firstAnswered.complete(true);
                        return !winner.isDone();
                    });
                    if (winner.complete(link)) book.worked(node, endpoint);
                    else link.close();
                } catch (IOException | RuntimeException e) {
                    errors.put(endpoint, e);
                    if (first) firstAnswered.complete(false);
                    if (errors.size() == endpoints.size()) winner.completeExceptionally(e);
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

    private Link open(Endpoint endpoint, @Nullable NodeId expected, BooleanSupplier stillWanted) throws IOException {
        if (!scope.permits(endpoint.address()))
            throw new IOException("this agent listens on loopback only, and sends nothing elsewhere");
        Socket socket = network.connect(endpoint, CONNECT_TIMEOUT);
        try {
            if (!stillWanted.getAsBoolean()) throw new IOException("another address was quicker");
            return links.initiate(socket, expected);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }
}
