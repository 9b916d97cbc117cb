package potluck.mesh.network;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.platform.Causes;
import potluck.platform.host.Endpoint;
import potluck.platform.time.Background;
import potluck.platform.time.Futures;

/** Opens links. A node may have many addresses, of which any can be dead or lead to some other machine. */
public final class Dialer {
    private static final Duration CONNECT_TIMEOUT = Duration.ofMillis(2500);
    private static final Duration HEAD_START = Duration.ofMillis(150);

    private final Links links;
    private final Scope scope;
    private final AddressBook book;

    public Dialer(Links links, Scope scope, AddressBook book) {
        this.links = links;
        this.scope = scope;
        this.book = book;
    }

    /** Reaches whichever member is at {@code endpoint}. */
    public Link dial(Endpoint endpoint, Purpose purpose) throws IOException {
        return open(endpoint, purpose, null, () -> true);
    }

    /** Tries the address that worked last, and soon after all others at once. */
    public Link dial(NodeId node, Purpose purpose) throws IOException {
        List<Endpoint> endpoints = book.endpoints(node).stream()
                .filter(each -> scope.permits(each.address()))
                .toList();
        if (endpoints.isEmpty()) throw new IOException("no address of it is known");
        CompletableFuture<Link> winner = new CompletableFuture<>();
        CompletableFuture<Boolean> firstAnswered = new CompletableFuture<>();
        AtomicInteger left = new AtomicInteger(endpoints.size());
        List<String> errors = new CopyOnWriteArrayList<>();
        for (Endpoint endpoint : endpoints) {
            boolean first = endpoint.equals(endpoints.get(0));
            Background.run(() -> {
                try {
                    if (!first && Futures.within(HEAD_START, firstAnswered).orElse(false)) {
                        // The first address is alive, so its handshake gets more time before others compete.
                        Futures.within(HEAD_START.multipliedBy(4), winner);
                    }
                    if (winner.isDone()) return;
                    Link link = open(endpoint, purpose, node, () -> {
                        if (first) firstAnswered.complete(true);
                        return !winner.isDone();
                    });
                    if (winner.complete(link)) book.worked(node, endpoint);
                    else link.close();
                } catch (IOException | RuntimeException e) {
                    errors.add(endpoint + ": " + Causes.of(e));
                    if (first) firstAnswered.complete(false);
                    if (left.decrementAndGet() == 0) winner.completeExceptionally(e);
                }
            });
        }
        try {
            return winner.get();
        } catch (ExecutionException e) {
            throw new IOException(String.join("; ", errors), e);
        } catch (InterruptedException e) {
            if (!winner.cancel(false) && !winner.isCompletedExceptionally())
                winner.join().close();
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private Link open(Endpoint endpoint, Purpose purpose, @Nullable NodeId expected, BooleanSupplier stillWanted)
            throws IOException {
        if (!scope.permits(endpoint.address()))
            throw new IOException("this agent listens on loopback only, and sends nothing elsewhere");
        Socket socket = new Socket(java.net.Proxy.NO_PROXY);
        try {
            socket.connect(endpoint.socketAddress(), (int) CONNECT_TIMEOUT.toMillis());
            if (!stillWanted.getAsBoolean()) throw new IOException("another address was quicker");
            return links.initiate(socket, purpose, expected);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }
}
