package potluck.mesh.network;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.peer.Handshake;
import potluck.protocol.peer.Handshake.Hello;

/** Keeps one link under the session with one peer for as long as it is needed, and decides when the session is over. */
final class Circuit {
    private static final Duration GIVE_UP_AFTER = Duration.ofSeconds(30);

    // Most pairs speak only when one of them joins. Closing those links keeps their number linear.
    static final Duration CLOSE_IDLE_AFTER = Duration.ofSeconds(30);

    private static final Logger LOG = LoggerFactory.getLogger(Circuit.class);

    // After a cable is back, TCP may wait minutes before it sends again. A fresh connection does not.
    private static final long REDIAL_AFTER_MILLIS = 4000;
    private static final Duration BETWEEN_DIALS = Duration.ofMillis(400);

    // A firewall may be what refuses us. A peer that is alive behind one dials again within this time.
    private static final long DIAL_BACK_MILLIS = 1000;
    private static final long PING_STREAMS_AFTER_MILLIS = 2000;
    private static final long PING_ONLY_WAY_IN_AFTER_MILLIS = 20_000;
    private static final long NEVER = Long.MAX_VALUE;

    /**
     * What all of an agent's circuits share.
     *
     * @param agent as in {@link Hello}
     */
    record Context(
            long agent,
            Links links,
            Dialer dialer,
            Scheduler scheduler,
            Multiplexer.Receiver receiver,
            Consumer<NodeId> onGoodbye) {}

    private final NodeId node;
    private final Context context;
    private final Scheduler scheduler;
    private final MessageQueue messages = new MessageQueue();

    private @Nullable Multiplexer session;
    private long sessionId;
    private @Nullable LinkWire wire;
    private boolean weDialled;
    private boolean leavesThisMachine;
    private long troubledSince = NEVER;
    private long lostAt;
    private boolean closing;

    private boolean dialling;
    private @Nullable Link awaitingAnswer;
    private long serial;
    private @Nullable Hello peersLatest;
    private int waitingToOpen;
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
    synchronized Multiplexer awaitSession() throws IOException {
        int failedBefore = failedDials;
        long deadline = scheduler.millis()
                + Dialer.CONNECT_TIMEOUT.plus(Links.HANDSHAKE_TIMEOUT).toMillis();
        waitingToOpen++;
        try {
            while (session == null || (wire == null && !session.hasStreams())) {
                long left = deadline - scheduler.millis();
                if (closing) throw new SocketException("this agent is stopping");
                if (failedDials != failedBefore) throw new SocketException(dialProblem);
                if (left <= 0) throw new SocketException("it does not answer");
                dialIfNeeded();
                wait(left);
            }
            return session;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } finally {
            waitingToOpen--;
        }
    }

    /** Nobody could call back a node that nobody has ever reached, so it keeps up the links that it made. */
    private boolean isOnlyWayIn() {
        return session != null
                && weDialled
                && leavesThisMachine
                && !context.links().isReachable();
    }

    private boolean needsNewLink() {
        if (session != null && wire != null) return session.silentMillis() > REDIAL_AFTER_MILLIS;
        return waitingToOpen > 0 || !messages.isEmpty() || isOnlyWayIn() || (session != null && session.isInUse());
    }

    private void dialIfNeeded() {
        if (dialling || closing || !needsNewLink()) return;
        dialling = true;
        scheduler.run(this::dial);
    }

    /** A silent link stays until the new one is there: it may be only slow, and it may be the only way. */
    private void dial() {
        Link link = null;
        LinkWire attached = null;
        try {
            link = context.dialer().dial(node);
            Hello ours = beginHandshake(link);
            if (ours != null)
                attached = finishHandshake(link, context.links().request(link, Handshake.CIRCUIT, ours.encode()));
        } catch (IOException e) {
            LOG.debug("cannot reach {}: {}", node, e.toString());
            dialFailed(link, e);
        } finally {
            if (attached == null) Quietly.close(link);
            dialEnded(attached != null);
        }
        if (attached != null) carry(attached);
    }

    private synchronized @Nullable Hello beginHandshake(Link link) {
        if (wire != null && !needsNewLink()) return null;
        awaitingAnswer = link;
        return hello();
    }

    /** The count in a hello must stay true, so the link before it is given up. */
    private Hello hello() {
        dropLink();
        return new Hello(context.agent(), ++serial, sessionId, session == null ? 0 : session.detach());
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

    private synchronized void dialFailed(@Nullable Link link, IOException error) {
        boolean overtaken = link != null && link != awaitingAnswer;
        if (wire != null || overtaken) return;
        failedDials++;
        dialProblem = Causes.of(error);
        if (error instanceof Links.RefusedException) end(dialProblem);
        else if (isDead(error)) end("its agent has ended");
        // While a session lasts, its messages wait for the next link.
        if (session == null) messages.clear();
        notifyAll();
    }

    private boolean isDead(IOException dialError) {
        return session != null
                && dialError instanceof Dialer.UnreachableException unreachable
                && unreachable.nothingListens(session.remoteAddress())
                && (weDialled || scheduler.millis() - lostAt >= DIAL_BACK_MILLIS);
    }

    private synchronized void dialEnded(boolean worked) {
        awaitingAnswer = null;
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
        link.frames().write(Handshake.ACCEPTED, hello().encode());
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
        LinkWire attached = new LinkWire(link, current, scheduler);
        try {
            current.attach(attached, peerHasReceived);
        } catch (ProtocolException e) {
            endForBreach(e);
            throw e;
        }
        wire = attached;
        peersLatest = theirs;
        weDialled = dialled;
        leavesThisMachine = link.leavesThisMachine();
        troubledSince = NEVER;
        notifyAll();
        if (closing) current.sayGoodbye();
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
        if (session != null) session.end(reason);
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
            if (troubledSince <= now - GIVE_UP_AFTER.toMillis()) {
                messages.clear();
                end("it has been out of reach for " + GIVE_UP_AFTER.toSeconds() + " s");
                return;
            }
            dialIfNeeded();
            if (weDialled
                    && !isOnlyWayIn()
                    && !session.isInUse()
                    && session.idleMillis() >= CLOSE_IDLE_AFTER.toMillis()) dropLink();
            if (wire == null) return;
            current = session;
            long withoutStreams = isOnlyWayIn() ? PING_ONLY_WAY_IN_AFTER_MILLIS : NEVER;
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

    /** Waits, until {@link System#nanoTime} reaches {@code deadline}, for the peer to take the goodbye and hang up. */
    synchronized void close(long deadline) {
        try {
            while ((wire != null || (dialling && !messages.isEmpty())) && System.nanoTime() - deadline < 0)
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        end("this agent is stopping");
    }
}
