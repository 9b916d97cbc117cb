package potluck.agent.membership;

import potluck.agent.host.Background;
import java.util.function.BiConsumer;
import potluck.agent.api.Causes;
import java.util.stream.Collectors;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.net.ConnectException;
import java.util.function.Consumer;
import potluck.agent.network.Dialer;
import java.io.EOFException;
import potluck.agent.network.Endpoint;
import potluck.core.Failure;
import java.io.IOException;
import java.net.InetAddress;
import potluck.agent.host.Ipv4;
import potluck.agent.api.Json;
import potluck.agent.network.Link;
import potluck.agent.network.Links;
import java.util.Map;
import potluck.agent.host.Nic;
import java.net.NoRouteToHostException;
import potluck.core.NodeId;
import org.jspecify.annotations.Nullable;
import java.util.Optional;
import potluck.agent.settings.PeerAddress;
import java.net.ProtocolException;
import potluck.agent.network.Purpose;
import javax.net.ssl.SSLException;
import potluck.agent.network.Scope;
import java.util.Set;
import java.net.SocketTimeoutException;
import potluck.agent.identity.Tls;
import java.util.TreeMap;
import java.net.UnknownHostException;

/** Finds members by address: from an invite, {@code --peer}, the beacon, or the agents of this machine. */
final class Scout {
    private static final int MAX_VISITS = 32;

    private final Dialer dialer;
    private final Scope scope;
    private final Consumer<Greeting> onMet;
    private final BiConsumer<NodeId, Endpoint> onReached;
    private final Set<Endpoint> visiting = ConcurrentHashMap.newKeySet();
    private final Map<String, String> problems = new ConcurrentHashMap<>();
    private volatile @Nullable Failure refusal;

    Scout(Dialer dialer, Scope scope, Consumer<Greeting> onMet, BiConsumer<NodeId, Endpoint> onReached) {
        this.dialer = dialer;
        this.scope = scope;
        this.onMet = onMet;
        this.onReached = onReached;
    }

    /** Completes when the visit is over, however it went. */
    CompletableFuture<Boolean> visit(Endpoint endpoint) {
        if (visiting.size() >= MAX_VISITS || !visiting.add(endpoint)) return CompletableFuture.completedFuture(false);
        return Background.call(() -> greet(endpoint)).whenComplete((met, error) -> visiting.remove(endpoint));
    }

    CompletableFuture<Boolean> visit(PeerAddress peer) {
        return Background.call(() -> resolve(peer).map(endpoint -> visit(endpoint).join()).orElse(false));
    }

    /** A visit that nobody waits for. */
    void explore(PeerAddress peer) {
        Background.run(() -> visit(peer).join());
    }

    private Optional<Endpoint> resolve(PeerAddress peer) {
        String host = peer.host().equals("localhost") ? Nic.LOOPBACK.address() : peer.host();
        if (Ipv4.looksLike(host)) return Optional.of(new Endpoint(host, peer.port()));
        try {
            // Asking a name server would send a packet.
            if (!scope.loopbackOnly()) return Optional.of(new Endpoint(InetAddress.getByName(host).getHostAddress(), peer.port()));
        } catch (UnknownHostException | IllegalArgumentException e) {
            problems.put(host, "that name has no IPv4 address");
        }
        return Optional.empty();
    }

    private boolean greet(Endpoint endpoint) {
        try (Link link = dialer.dial(endpoint, Purpose.GREETING)) {
            Greeting greeting = Json.read(link.frames().read().payload(), Greeting.class);
            if (!greeting.node().id().equals(link.peer().node())) throw new ProtocolException("it gave another node's name");
            onMet.accept(greeting);
            onReached.accept(greeting.node().id(), endpoint);
            return true;
        } catch (Links.RefusedException e) {
            refusal = e.failure();
        } catch (IOException e) {
            if (problems.size() < MAX_VISITS) problems.put(endpoint.toString(), explain(e));
        }
        return false;
    }

    private static String explain(IOException error) {
        if (Tls.isForeign(error)) return "an agent of another pool answers";
        if (error instanceof SocketTimeoutException) return "no answer";
        if (error instanceof NoRouteToHostException) return "no such host on the network, or a firewall";
        if (error instanceof ConnectException && Causes.of(error).contains("refused")) return "no agent listens there";
        if (error instanceof SSLException || error instanceof EOFException) return "something answers, but no agent of this pool";
        return Causes.of(error);
    }

    /** What a member said when it turned this node away. */
    Optional<Failure> refusal() {
        return Optional.ofNullable(refusal);
    }

    Failure unreachable(String pool) {
        String tried = new TreeMap<>(problems).entrySet().stream().map(each -> each.getKey() + ": " + each.getValue()).collect(Collectors.joining("\n"));
        return Failure.cannot(
                "cannot reach the pool " + pool,
                (tried.isEmpty() ? "no address answered" : tried) + (scope.loopbackOnly() ? "" : "\nand no member answered the beacon"),
                "check that a member's agent is running and that its firewall lets its port in;\n"
                        + "or name a member with --peer HOST[:PORT], or get a fresh invite");
    }
}
