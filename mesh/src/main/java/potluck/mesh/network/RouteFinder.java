package potluck.mesh.network;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;

/** Makes a link to a member by the best way that works: a dial, a punched hole, or a relay. */
final class RouteFinder {
    // On a LAN a dial is answered long before this, so relays are never troubled.
    private static final Duration HEAD_START = Duration.ofMillis(250);

    // There, a late answer more likely means that one of the two is busy making other circuits.
    private static final Duration HEAD_START_IN_VERY_LARGE_POOL = Duration.ofMillis(1500);
    // Hundreds of handshakes at once would each be so slow that relays were asked too, which is more work still.
    private static final int DIALS_AT_ONCE = 16;
    // A node that is off must not hold up the others.
    private static final Duration LONGEST_TURN = Duration.ofSeconds(1);

    private final Semaphore turns = new Semaphore(DIALS_AT_ONCE, true);
    private final NodeId self;
    private final Dialer dialer;
    private final RelayClient relays;
    private final Puncher puncher;
    private final Scheduler scheduler;

    RouteFinder(NodeId self, Dialer dialer, RelayClient relays, Puncher puncher, Scheduler scheduler) {
        this.self = self;
        this.dialer = dialer;
        this.relays = relays;
        this.puncher = puncher;
        this.scheduler = scheduler;
    }

    boolean isInVeryLargePool() {
        return relays.isInVeryLargePool();
    }

    Link direct(NodeId node) throws IOException {
        return dialer.dial(node, new AtomicInteger());
    }

    /**
     * @param lastRelay if the latest link was relayed; a dial then gets no head start
     * @param provesDeath tells an error of the dial after which no relay need be asked
     */
    Link any(NodeId node, @Nullable NodeId lastRelay, Predicate<IOException> provesDeath) throws IOException {
        turns.acquireUninterruptibly();
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        var unused = over.thenRun(turns::release);
        Scheduler.Timer limit = scheduler.after(LONGEST_TURN, () -> over.complete(true));
        try {
            return dialOr(node, lastRelay == null, provesDeath, () -> relays.open(node, lastRelay));
        } finally {
            limit.cancel();
            over.complete(true);
        }
    }

    /** Both ends of a relayed link call this, so each dials the other. One of them also arranges to punch. */
    Link withoutRelay(NodeId node, NodeId relay) throws IOException {
        if (self.compareTo(node) > 0) return direct(node);
        return dialOr(node, true, error -> false, () -> puncher.punch(node, relay));
    }

    /** If both fail, it is the dial's error that tells the user most. */
    private Link dialOr(NodeId node, boolean headStart, Predicate<IOException> isFinal, Callable<Link> other)
            throws IOException {
        AtomicInteger handshakes = new AtomicInteger();
        CompletableFuture<Link> dialled = scheduler.call(() -> dialer.dial(node, handshakes));
        if (headStart) {
            Duration wait =
                    isInVeryLargePool() && !relays.isBehindNat(node) ? HEAD_START_IN_VERY_LARGE_POOL : HEAD_START;
            do Futures.within(wait, dialled);
            while (!dialled.isDone()
                    && handshakes.get() > 0
                    && !Thread.currentThread().isInterrupted());
        }
        if (dialled.isDone()) {
            try {
                return first(List.of(dialled));
            } catch (IOException e) {
                if (isFinal.test(e)) throw e;
            }
        }
        return first(List.of(dialled, scheduler.call(other)));
    }

    /** Closes the links that come later. */
    @SuppressWarnings("FutureReturnValueIgnored") // their outcome is that of `winner`
    private static Link first(List<CompletableFuture<Link>> attempts) throws IOException {
        CompletableFuture<Link> winner = new CompletableFuture<>();
        CompletableFuture.allOf(attempts.stream()
                        .map(attempt -> attempt.thenAccept(link -> {
                            if (!winner.complete(link)) link.close();
                        }))
                        .toArray(CompletableFuture<?>[]::new))
                .whenComplete((done, any) -> attempts.get(0).exceptionally(error -> {
                    winner.completeExceptionally(error);
                    return null;
                }));
        try {
            return winner.get();
        } catch (ExecutionException | CancellationException e) {
            throw e.getCause() instanceof IOException known ? known : new IOException(e);
        } catch (InterruptedException e) {
            winner.cancel(false);
            winner.thenAccept(Link::close);
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }
}
