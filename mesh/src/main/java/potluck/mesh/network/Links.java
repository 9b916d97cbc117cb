package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.identity.SignedPolicy;
import potluck.mesh.identity.Tls;
import potluck.platform.Json;
import potluck.platform.time.Background;
import potluck.protocol.Frame;

/** Makes links out of sockets, in both directions, and cuts those of nodes that the policy puts out. */
public final class Links implements Closeable {
    static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(8);

    /** The other side is an agent of this pool, and said why it will not talk. */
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

    /** Serves a link until it is done with it. The link is closed afterwards. */
    public interface Handler {
        void serve(Link link) throws IOException, InterruptedException;
    }

    private record Refusal(Failure failure, @Nullable SignedPolicy policy) {}

    private final Tls tls;
    private final PolicyStore policy;
    private final Set<Link> open = ConcurrentHashMap.newKeySet();
    private final Map<Character, Handler> handlers = new ConcurrentHashMap<>();
    private volatile boolean everDialled;
    private volatile @Nullable String latestLocalAddress;

    public Links(Tls tls, PolicyStore policy) {
        this.tls = tls;
        this.policy = policy;
        // The moment's grace lets the new policy reach the evicted node, which can then tell its user.
        policy.onChange(changed -> Background.after(
                Duration.ofMillis(500),
                () -> open.stream().filter(link -> !admits(link)).forEach(Link::close)));
    }

    public void handle(Purpose purpose, Handler handler) {
        handlers.put(purpose.code, handler);
    }

    /** Whether another machine has ever reached this node. If not, it may be behind NAT or a firewall. */
    public boolean isReachable() {
        return everDialled;
    }

    Optional<String> latestLocalAddress() {
        return Optional.ofNullable(latestLocalAddress);
    }

    private boolean admits(Link link) {
        return policy.current().admits(link.peer());
    }

    private Link secure(Socket socket, boolean client) throws IOException {
        socket.setTcpNoDelay(true);
        socket.setKeepAlive(true);
        socket.setSoTimeout((int) HANDSHAKE_TIMEOUT.toMillis());
        Link link = new Link(socket, tls.secure(socket, client), open::remove);
        open.add(link);
        if (!link.localAddress().equals(link.remoteAddress())) latestLocalAddress = link.localAddress();
        return link;
    }

    /** The dialling side. With {@code expected}, any other node is turned down before it hears a word. */
    Link initiate(Socket socket, Purpose purpose, @Nullable NodeId expected) throws IOException {
        Link link = secure(socket, true);
        try {
            if (expected != null && !expected.equals(link.peer().node()))
                throw new IOException("another node answers there");
            if (!admits(link)) {
                refuse(link, policy.current().refusal(link.peer()));
                throw new IOException("the node there was put out of the pool");
            }
            link.frames().write(purpose.code, Link.VERSION);
            Frame answer = link.frames().read();
            if (answer.kind() != Link.ACCEPTED) throw new RefusedException(readRefusal(answer));
            return link;
        } catch (IOException e) {
            link.close();
            throw e;
        }
    }

    /** The listening side. {@code onAuthenticated} runs once the peer is known to be a member. */
    void respond(Socket socket, Runnable onAuthenticated) throws IOException, InterruptedException {
        try (Link link = secure(socket, false)) {
            Frame first = link.frames().read();
            onAuthenticated.run();
            Handler handler = handlers.get(first.kind());
            if (first.kind() == Link.REFUSED) {
                readRefusal(first);
            } else if (!admits(link)) {
                refuse(link, policy.current().refusal(link.peer()));
            } else if (!first.text().equals(Link.VERSION)) {
                refuse(link, versionMismatch(first.text()));
            } else if (handler != null) {
                if (!link.localAddress().equals(link.remoteAddress())) everDialled = true;
                link.frames().write(Link.ACCEPTED);
                handler.serve(link);
            }
        }
    }

    private void refuse(Link link, Failure failure) throws IOException {
        link.frames().write(Link.REFUSED, Json.write(new Refusal(failure, policy.signed())));
    }

    private Failure readRefusal(Frame frame) throws IOException {
        Refusal refusal = Json.read(frame.payload(), Refusal.class);
        policy.offer(refusal.policy());
        return refusal.failure();
    }

    /** In the words of the dialling side, which shows it. */
    private static Failure versionMismatch(String theirs) {
        boolean theyAreNewer = theirs.length() > Link.VERSION.length() || theirs.compareTo(Link.VERSION) > 0;
        return Failure.cannot(
                "cannot talk to the pool",
                "this node speaks protocol " + theirs + ", and the other node protocol " + Link.VERSION,
                theyAreNewer ? "upgrade potluck on the pool's other nodes" : "upgrade potluck on this machine");
    }

    @Override
    public void close() {
        open.forEach(Link::close);
    }
}
