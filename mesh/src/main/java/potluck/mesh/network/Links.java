package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.identity.SignedPolicy;
import potluck.mesh.identity.Tls;
import potluck.platform.Json;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.peer.Handshake;

/** Makes links out of sockets by the {@link Handshake}, and cuts those of nodes that the policy puts out. */
public final class Links implements Closeable {
    static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(8);

    // The moment's grace lets the new policy reach the evicted node, which can then tell its user.
    static final Duration EVICTION_GRACE = Duration.ofMillis(500);

    /** The other side is an agent of this pool, but one of the two will not talk to the other. */
    public static final class RefusedException extends IOException {
        private final transient Failure failure;

        RefusedException(Failure failure) {
            super(failure.cause());
            this.failure = failure;
        }

        public Failure failure() {
            return failure;
        }
    }

    /** Answers the opening of a link, and serves the link until it is done with it. It is closed afterwards. */
    public interface Handler {
        void serve(Link link, byte[] body) throws IOException;
    }

    /** Answers those who have a code, and no key yet. */
    interface Newcomers {
        void serve(CodeExchange exchange, InetAddress from) throws IOException;
    }

    /** Version 1 does not send its {@code version}. */
    private record Refusal(Failure failure, @Nullable SignedPolicy policy, int version) {}

    private final Tls tls;
    private final Credential self;
    private final PolicyStore policy;
    private final AddressBook book;
    private final OtherVersions otherVersions;
    private final Set<Link> open = ConcurrentHashMap.newKeySet();
    private final Map<Character, Handler> handlers = new ConcurrentHashMap<>();

    private volatile Newcomers newcomers = (exchange, from) -> {};
    private volatile boolean everDialled;
    private volatile @Nullable String latestLocalAddress;

    Links(Identity identity, PolicyStore policy, AddressBook book, Scheduler scheduler) {
        this.tls = new Tls(identity);
        this.self = identity.credential();
        this.policy = policy;
        this.book = book;
        this.otherVersions = new OtherVersions(book, scheduler);
        policy.onChange(changed -> scheduler.after(
                EVICTION_GRACE,
                () -> open.stream().filter(link -> !admits(link.peer())).forEach(Link::close)));
    }

    public void handle(char kind, Handler handler) {
        handlers.put(kind, handler);
    }

    public List<OtherVersion> otherVersions() {
        return otherVersions.all();
    }

    NodeId self() {
        return self.node();
    }

    /** Whether another machine has ever reached this node. If not, it may be behind NAT or a firewall. */
    boolean isReachable() {
        return everDialled;
    }

    Optional<String> latestLocalAddress() {
        return Optional.ofNullable(latestLocalAddress);
    }

    boolean admits(Credential node) {
        return policy.current().admits(node);
    }

    void handleNewcomers(Newcomers handler) {
        newcomers = handler;
    }

    private static BatchingSocket prepare(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        socket.setKeepAlive(true);
        BatchingSocket batching = new BatchingSocket(socket);
        batching.setSoTimeout((int) HANDSHAKE_TIMEOUT.toMillis());
        return batching;
    }

    private Link secure(Socket socket, BatchingSocket batching, Route route, boolean client) throws IOException {
        Link link = new Link(socket, batching, route, tls.secure(batching, client), open::remove);
        open.add(link);
        if (link.wasDialled() && !link.local().isIpv6())
            latestLocalAddress = link.local().address();
        return link;
    }

    /** The dialling side. With {@code expected}, any other node is turned down before it hears a word. */
    Link initiate(Socket socket, Route route, @Nullable NodeId expected) throws IOException {
        Link link = secure(socket, prepare(socket), route, true);
        try {
            if (expected != null && !expected.equals(link.peer().node()))
                throw new IOException("another node answers there");
            if (!admits(link.peer())) {
                refuse(link, policy.current().refusal(link.peer()));
                throw new IOException("the node there was put out of the pool");
            }
            return link;
        } catch (IOException e) {
            link.close();
            throw e;
        }
    }

    /** Sends the opening on a link that this node has dialled, and gives the answer unless it is a refusal. */
    public Frame request(Link link, char kind, byte[] body) throws IOException {
        link.frames().write(kind, new Handshake.Opening(kind, Handshake.VERSION, body).payload());
        Frame answer = link.frames().read();
        if (answer.kind() == Handshake.REFUSED) {
            Refusal refusal = readRefusal(answer);
            if (refusal.version() == Handshake.VERSION || !admits(self)) throw new RefusedException(refusal.failure());
            throw new RefusedException(
                    otherVersions.met(link, Math.max(1, refusal.version())).failure());
        }
        if (answer.kind() != Handshake.ACCEPTED && answer.kind() != Handshake.CROSSED)
            throw new ProtocolException("an answer of kind " + (int) answer.kind());
        otherVersions.forget(link.peer().node());
        return answer;
    }

    /** The listening side. {@code onAuthenticated} runs once the peer is known to be a member. */
    void respond(Socket socket, Route route, Runnable onAuthenticated) throws IOException {
        BatchingSocket batching = prepare(socket);
        if (route.equals(Route.DIRECT) && batching.peek() == CodeExchange.MARK) {
            newcomers.serve(
                    new CodeExchange(batching.getInputStream(), batching.getOutputStream()), socket.getInetAddress());
            return;
        }
        try (Link link = secure(socket, batching, route, false)) {
            Frame first = link.frames().read();
            onAuthenticated.run();
            if (first.kind() == Handshake.REFUSED) readRefusal(first);
            else if (!admits(link.peer())) refuse(link, policy.current().refusal(link.peer()));
            else serve(link, Handshake.Opening.of(first));
        }
    }

    private void serve(Link link, Handshake.Opening opening) throws IOException {
        if (opening.version() != Handshake.VERSION) {
            // One that only tried to join is told so itself, and is no member.
            if (opening.kind() != Handshake.GREETING
                    || book.find(link.peer().node()).isPresent()) otherVersions.met(link, opening.version());
            refuse(link, versionMismatch(link, opening.version()));
            return;
        }
        otherVersions.forget(link.peer().node());
        if (link.wasDialled()) everDialled = true;
        Handler handler = handlers.get(opening.kind());
        if (handler != null) handler.serve(link, opening.body());
    }

    private void refuse(Link link, Failure failure) throws IOException {
        link.frames().write(Handshake.REFUSED, Json.write(new Refusal(failure, policy.signed(), Handshake.VERSION)));
    }

    private Refusal readRefusal(Frame frame) throws IOException {
        Refusal refusal = Json.read(frame.payload(), Refusal.class);
        policy.offer(refusal.policy());
        return refusal;
    }

    /** In the words of the dialling side, which shows it. */
    private static Failure versionMismatch(Link link, int theirs) {
        String us = "the node at " + link.local().address();
        return Failure.cannot(
                "cannot talk to the pool",
                "this node speaks protocol " + theirs + ", and " + us + " protocol " + Handshake.VERSION,
                "upgrade potluck on " + (theirs > Handshake.VERSION ? us : "this machine"));
    }

    @Override
    public void close() {
        open.forEach(Link::close);
    }
}
