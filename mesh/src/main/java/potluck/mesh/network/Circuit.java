package potluck.mesh.network;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.core.reservation.Timing;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.peer.Handshake;
import potluck.protocol.peer.Handshake.Hello;

/** Keeps one link under the session with one peer for as long as it is needed, and decides when the session is over. */
final class Circuit {

    // Most pairs speak only when one of them joins. Closing those links keeps their number linear.
    static final Duration CLOSE_IDLE_AFTER = Duration.ofSeconds(30);

    private static final Logger LOG = LoggerFactory.getLogger(Circuit.class);

    private static final Duration BETWEEN_DIALS = Duration.ofMillis(400);

    // A firewall may be what refuses us. A peer that is alive behind one dials again within this time.
    private static final long DIAL_BACK_MILLIS = 1000;
    private static final long PING_STREAMS_AFTER_MILLIS = 2000;
    // Some routers forget a connection that has been silent for 30 s.
    private static final long PING_ROUTERS_AFTER_MILLIS = 20_000;
    private static final long NEVER = Long.MAX_VALUE;

    /**
     * What all of an agent's circuits share.
     *
     * @param agent as in {@link Hello}
     */
    record Context(
            long agent,
            Links links,
            RouteFinder finder,
            Scheduler scheduler,
            Multiplexer.Receiver receiver,
            Consumer<NodeId> onGoodbye,
            LongSupplier patienceMillis) {}

    private final NodeId node;
    private final Context context;
    private final Scheduler scheduler;
    private final MessageQueue messages = new MessageQueue();
    private final RouteHistory history = new RouteHistory();

    private @Nullable Multiplexer session;
    private long sessionId;
    private @Nullable LinkWire wire;
    private String lastAddress = "";
    private long heardAt;
    private long troubledSince = NEVER;
    private long lostAt;
    private boolean closing;

    private boolean dialling;
    private @Nullable Link awaitingAnswer;
    private long serial;
    private @Nullable Hello peersLatest;
    private int waitingToOpen;
    private int waitingForAnyRoute;
    private boolean improving;
    private int failedDials;
    private String dialProblem = "";

    Circuit(NodeId node, Context context) {
        this.node = node;
        this.context = context;
        this.scheduler = context.scheduler();
    }

    void send(byte[] message) {
        Multiplexer current;
        synchronized (this) {
            messages.add(message);
            if (wire == null) dialIfNeeded();
            current = session;
        }
        if (current != null) current.flush();
    }

    /** Without a link and without streams, nothing says that the peer still has the session, so a link comes first. */
    synchronized Multiplexer awaitSession(boolean mayBeRelayed) throws IOException {
        int failedBefore = failedDials;
        long deadline = scheduler.millis()
                + Dialer.CONNECT_TIMEOUT.plus(Links.HANDSHAKE_TIMEOUT).toMillis();
        waitingToOpen++;
        if (mayBeRelayed) waitingForAnyRoute++;
        try {
            while (session == null || (wire == null && !(mayBeRelayed && session.hasStreams()))) {
                long left = deadline - scheduler.millis();
                if (closing) throw new SocketException("this agent is stopping");
                if (failedDials != failedBefore) throw new SocketException(dialProblem);
                if (left <= 0) throw new SocketException("it does not answer");
                dialIfNeeded();
                wait(left);
            }
            if (!mayBeRelayed && history.is(Route.Kind.RELAYED))
                throw new SocketException("it is reached only through a relay");
            return session;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } finally {
            waitingToOpen--;
            if (mayBeRelayed) waitingForAnyRoute--;
        }
    }

    synchronized Optional<Route> route() {
        return history.route();
    }

    synchronized Optional<RouteHistory.Translation> translation() {
        return session == null ? Optional.empty() : history.translation();
    }

    synchronized boolean hasLink() {
        return wire != null;
    }

    /** Whether the peer may serve as a relay. */
    synchronized boolean isNeighbour() {
        return session != null && !history.is(Route.Kind.RELAYED);
    }

    synchronized long otherMachineHeardAt() {
        if (!history.leavesThisMachine()) return 0;
        return session == null ? heardAt : session.heardAt();
    }

    /** Nobody could call back a node behind NAT or a firewall, so it keeps up the links that it made. */
    private boolean isOnlyWayIn() {
        return session != null && history.isOneWay(context.links().isReachable());
    }

    private boolean hasOwnUse() {
        return waitingForAnyRoute > 0 || !messages.isEmpty() || (session != null && session.isInUse());
    }

    private boolean needsNewLink() {
        if (session != null && wire != null)
            return session.silentMillis()
                    > (context.finder().isInVeryLargePool()
                            ? Timing.VERY_LARGE_POOL_REDIAL_MILLIS
                            : Timing.REDIAL_MILLIS);
        return waitingToOpen > 0 || hasOwnUse() || isOnlyWayIn();
    }

    private boolean shouldAskRelays() {
        // A peer on the same network that falls silent has most likely gone. If it was the coordinator, everyone would
        // look for it at once.
        boolean isHardlyWorthIt = session != null
                && !session.hasStreams()
                && waitingForAnyRoute == 0
                && history.route().filter(Route::isPlain).isPresent()
                && context.finder().isInVeryLargePool();
        return hasOwnUse() && !isHardlyWorthIt && history.mayAskRelays(scheduler.millis());
    }

    private void dialIfNeeded() {
        if (dialling || awaitingAnswer != null || closing || !needsNewLink()) return;
        dialling = true;
        // A relay that looks for a node on another's behalf must not ask relays itself, or the search would never end.
        boolean askRelays = shouldAskRelays();
        NodeId lastRelay = history.route().map(Route::via).orElse(null);
        scheduler.run(() -> dial(askRelays, lastRelay));
    }

    /** A silent link stays until the new one is there: it may be only slow, and it may be the only way. */
    private void dial(boolean askRelays, @Nullable NodeId lastRelay) {
        Link link = null;
        LinkWire attached = null;
        try {
            link = askRelays
                    ? context.finder().any(node, lastRelay, this::isDead)
                    : context.finder().direct(node);
            attached = moveTo(link);
        } catch (IOException e) {
            LOG.debug("cannot reach {}: {}", node, e.toString());
            dialFailed(link, e, askRelays);
        } finally {
            if (attached == null) Quietly.close(link);
            dialEnded(link, attached != null);
        }
        if (attached != null) carry(attached);
    }

    private void improveIfDue() {
        if (wire == null || improving || closing) return;
        // A hole costs three more handshakes, and is not needed if either end can be dialled.
        boolean mayPunch = history.hasTriedToImprove() || !context.finder().isInVeryLargePool();
        history.takeTurnToImprove(scheduler.millis()).ifPresent(relay -> {
            improving = true;
            scheduler.run(() -> improve(relay, mayPunch));
        });
    }

    /** Moves the session off its relay, if there is another way. */
    private void improve(NodeId relay, boolean mayPunch) {
        Link link = null;
        LinkWire attached = null;
        try {
            link = mayPunch
                    ? context.finder().withoutRelay(node, relay)
                    : context.finder().direct(node);
            attached = moveTo(link);
        } catch (IOException e) {
            LOG.debug("{} is reached only through a relay: {}", node, e.toString());
        } finally {
            if (attached == null) Quietly.close(link);
            improvementEnded(link);
        }
        if (attached != null) carry(attached);
    }

    private synchronized void improvementEnded(@Nullable Link link) {
        improving = false;
        if (awaitingAnswer == link) awaitingAnswer = null;
        dialIfNeeded();
    }

    /** Null if the link is not needed after all. */
    private @Nullable LinkWire moveTo(Link link) throws IOException {
        Hello ours = beginHandshake(link);
        return ours == null
                ? null
                : finishHandshake(link, context.links().request(link, Handshake.CIRCUIT, ours.encode()));
    }

    private synchronized @Nullable Hello beginHandshake(Link link) {
        boolean better = history.is(Route.Kind.RELAYED) && !link.route().isRelayed();
        if (awaitingAnswer != null || (wire != null && !needsNewLink() && !better)) return null;
        awaitingAnswer = link;
        return hello(link);
    }

    /** The count in a hello must stay true, so the link before it is given up. */
    private Hello hello(Link link) {
        dropLink();
        return new Hello(
                context.agent(),
                ++serial,
                sessionId,
                session == null ? 0 : session.detach(),
                link.local().toString(),
                link.remote().toString());
    }

    private synchronized @Nullable LinkWire finishHandshake(Link link, Frame answer) throws IOException {
        if (link != awaitingAnswer || answer.kind() == Handshake.CROSSED) return null;
        Hello theirs = Hello.decode(answer.payload());
        if (theirs.session() == 0) throw new ProtocolException("it names no session");
        awaitingAnswer = null;
        Multiplexer current =
                session != null && theirs.session() == sessionId ? session : begin(link, theirs, theirs.session());
        return attach(link, current, theirs, theirs.received(), true);
    }

    private synchronized void dialFailed(@Nullable Link link, IOException error, boolean askedRelays) {
        boolean overtaken = link != null && link != awaitingAnswer;
        if (wire != null || overtaken) return;
        // Somebody has begun to wait meanwhile, for whom the relays have yet to be asked.
        if (!askedRelays && link == null && shouldAskRelays() && !isDead(error)) return;
        if (askedRelays && session == null) history.relaysFailed(scheduler.millis());
        failedDials++;
        dialProblem = Causes.of(error);
        if (error instanceof Links.RefusedException) end(dialProblem);
        else if (isDead(error)) end("its agent has ended");
        // While a session lasts, its messages wait for the next link.
        if (session == null) messages.clear();
        notifyAll();
    }

    /** Behind NAT, a refusal at one of the peer's own addresses may come from any machine that has the same. */
    private synchronized boolean isDead(IOException dialError) {
        return session != null
                && history.is(Route.Kind.DIRECT)
                && dialError instanceof Dialer.UnreachableException unreachable
                && (unreachable.isRefusedAt(lastAddress)
                        || (unreachable.isRefusedEverywhere()
                                && history.route().filter(Route::isPlain).isPresent()))
                && (history.weDialled() || scheduler.millis() - lostAt >= DIAL_BACK_MILLIS);
    }

    private synchronized void dialEnded(@Nullable Link link, boolean worked) {
        if (awaitingAnswer == link) awaitingAnswer = null;
        dialling = false;
        if (!worked) scheduler.after(BETWEEN_DIALS, this::retry);
    }

    private synchronized void retry() {
        dialIfNeeded();
    }

    /** Serves a link that the peer has dialled, on the caller's thread. */
    void accept(Link link, Hello theirs) throws IOException {
        LinkWire attached = answer(link, theirs);
        if (attached != null) carry(attached);
    }

    private synchronized @Nullable LinkWire answer(Link link, Hello theirs) throws IOException {
        if (closing) return null;
        boolean overtaken =
                peersLatest != null && peersLatest.agent() == theirs.agent() && peersLatest.serial() > theirs.serial();
        // Of two hellos that cross, that of the lower id wins.
        if (overtaken || (awaitingAnswer != null && context.links().self().compareTo(node) < 0)) {
            link.frames().write(Handshake.CROSSED);
            return null;
        }
        abandonHandshake();
        Multiplexer resumed = theirs.session() == sessionId ? session : null;
        Multiplexer current = resumed != null
                ? resumed
                : begin(link, theirs, ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE));
        link.frames().write(Handshake.ACCEPTED, hello(link).encode());
        return attach(link, current, theirs, resumed != null ? theirs.received() : 0, false);
    }

    private void abandonHandshake() {
        Quietly.close(awaitingAnswer);
        awaitingAnswer = null;
    }

    private Multiplexer begin(Link link, Hello theirs, long id) {
        boolean restarted = peersLatest != null && peersLatest.agent() != theirs.agent();
        end(restarted ? "its agent has restarted" : "its agent gave up the connection");
        sessionId = id;
        session = new Multiplexer(link.peer(), messages, context.receiver(), scheduler);
        return session;
    }

    private LinkWire attach(Link link, Multiplexer current, Hello theirs, long peerHasReceived, boolean dialled)
            throws ProtocolException {
        LinkWire attached;
        try {
            history.attached(link, theirs, dialled);
            attached = new LinkWire(link, history.route().filter(Route::isPlain).isPresent(), current, scheduler);
            current.attach(attached, peerHasReceived);
        } catch (ProtocolException e) {
            endForBreach(e);
            throw e;
        }
        wire = attached;
        peersLatest = theirs;
        lastAddress = link.remoteAddress();
        troubledSince = NEVER;
        notifyAll();
        if (closing) current.sayGoodbye();
        improveIfDue();
        return attached;
    }

    private void carry(LinkWire attached) {
        try {
            attached.flush();
            if (attached.read() && endIfCurrent(attached)) context.onGoodbye().accept(node);
        } catch (ProtocolException e) {
            synchronized (this) {
                if (wire == attached) endForBreach(e);
            }
        } catch (IOException e) {
            LOG.debug("the link to {} has ended: {}", node, e.toString());
        } finally {
            lost(attached);
        }
    }

    private synchronized boolean endIfCurrent(LinkWire attached) {
        if (wire != attached) return false;
        messages.clear();
        end("its agent was stopped");
        return true;
    }

    private synchronized void lost(LinkWire attached) {
        if (wire != attached) return;
        dropLink();
        dialIfNeeded();
    }

    private void dropLink() {
        if (wire == null) return;
        if (session != null) session.detach();
        wire.link.close();
        wire = null;
        lostAt = scheduler.millis();
        notifyAll();
    }

    private void endForBreach(ProtocolException breach) {
        LOG.warn("{} broke the rules of its circuit: {}", node, breach.getMessage());
        end("its agent broke the protocol");
    }

    private void end(String reason) {
        if (session != null) {
            heardAt = session.heardAt();
            session.end(reason);
        }
        dropLink();
        abandonHandshake();
        session = null;
        sessionId = 0;
        troubledSince = NEVER;
    }

    /** Called each second. */
    void tick() {
        Multiplexer current;
        long pingAfter;
        synchronized (this) {
            if (session == null) return;
            long now = scheduler.millis();
            troubledSince = needsNewLink() ? Math.min(troubledSince, now) : NEVER;
            long limit = troubledSince == NEVER
                    ? 0
                    : Timing.CIRCUIT_GIVE_UP_MILLIS + context.patienceMillis().getAsLong();
            if (troubledSince <= now - limit) {
                messages.clear();
                end("it has been out of reach for " + limit / 1000 + " s");
                return;
            }
            dialIfNeeded();
            improveIfDue();
            if (history.weDialled()
                    && !isOnlyWayIn()
                    && !session.isInUse()
                    && session.idleMillis() >= CLOSE_IDLE_AFTER.toMillis()) dropLink();
            if (wire == null) return;
            current = session;
            long withoutStreams = isOnlyWayIn() || history.is(Route.Kind.PUNCHED) ? PING_ROUTERS_AFTER_MILLIS : NEVER;
            pingAfter = current.hasStreams() ? PING_STREAMS_AFTER_MILLIS : withoutStreams;
        }
        current.tick(pingAfter);
    }

    synchronized void endIfEvicted() {
        if (session != null && !context.links().admits(session.peer())) end("it was put out of the pool");
    }

    /** No further link is dialled or accepted, but a dial that is under way may still deliver its messages. */
    synchronized void sayGoodbye() {
        closing = true;
        if (session != null && wire != null) session.sayGoodbye();
        notifyAll();
    }

    /** Waits, until {@link potluck.platform.time.Clock#nanos} reaches {@code deadline}, for the peer to take the goodbye and hang up. */
    synchronized void close(long deadline) {
        try {
            while ((wire != null || (dialling && !messages.isEmpty())) && scheduler.nanos() - deadline < 0)
                TimeUnit.NANOSECONDS.timedWait(this, deadline - scheduler.nanos());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        end("this agent is stopping");
    }
}
