package potluck.mesh.membership;

import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.mesh.identity.Tls;
import potluck.mesh.network.Link;
import potluck.mesh.network.Links;
import potluck.mesh.network.Scope;
import potluck.mesh.network.Transport;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.host.Endpoint;
import potluck.platform.settings.PeerAddress;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.peer.Handshake;

/** Finds members by address: from an invite, {@code --peer}, the beacon, or the agents of this machine. */
final class MemberFinder {
    private static final int MAX_VISITS = 32;
    private static final String STALLED =
            "a member is there, but its answer does not arrive; the path may drop full-size packets, so try a lower MTU";

    private final Transport transport;
    private final Scope scope;
    private final Consumer<Greeting> onMet;
    private final Scheduler scheduler;
    private final Map<Endpoint, CompletableFuture<Boolean>> visiting = new ConcurrentHashMap<>();
    private final Map<String, String> problems = new ConcurrentHashMap<>();
    private volatile @Nullable Failure refusal;

    MemberFinder(Transport transport, Consumer<Greeting> onMet, Scheduler scheduler) {
        this.transport = transport;
        this.scope = transport.scope();
        this.onMet = onMet;
        this.scheduler = scheduler;
    }

    /** Completes when the visit is over, however it went. */
    CompletableFuture<Boolean> visit(Endpoint endpoint) {
        if (visiting.size() >= MAX_VISITS) return CompletableFuture.completedFuture(false);
        return visiting.computeIfAbsent(
                endpoint,
                key -> scheduler.call(() -> {
                    try {
                        return greet(endpoint);
                    } finally {
                        visiting.remove(endpoint);
                    }
                }));
    }

    CompletableFuture<Boolean> visit(PeerAddress peer) {
        return scheduler.call(
                () -> resolve(peer).map(endpoint -> visit(endpoint).join()).orElse(false));
    }

    /** A visit that nobody waits for. */
    void explore(PeerAddress peer) {
        scheduler.run(() -> visit(peer).join());
    }

    private boolean greet(Endpoint endpoint) {
        try (Link link = transport.dialer().dial(endpoint)) {
            problems.put(endpoint.toString(), STALLED);
            Frame answer = transport.links().request(link, Handshake.GREETING, new byte[0]);
            problems.remove(endpoint.toString());
            Greeting greeting = Json.read(answer.payload(), Greeting.class);
            if (!greeting.node().id().equals(link.peer().node()))
                throw new ProtocolException("it gave another node's name");
            refusal = null;
            onMet.accept(greeting);
            transport.book().worked(greeting.node().id(), endpoint);
            return true;
        } catch (Links.RefusedException e) {
            problems.remove(endpoint.toString());
            refusal = e.failure();
        } catch (IOException e) {
            if (problems.size() < MAX_VISITS || problems.containsKey(endpoint.toString()))
                problems.put(endpoint.toString(), explain(e));
        }
        return false;
    }

    private static String explain(IOException error) {
        if (Tls.isForeign(error)) return "an agent of another pool answers";
        if (error instanceof SocketTimeoutException) return "no answer";
        if (error instanceof NoRouteToHostException) return "no such host on the network, or a firewall";
        if (error instanceof ConnectException) return "no agent listens there";
        if (error instanceof SSLException || error instanceof EOFException)
            return "something answers, but no agent of this pool";
        return Causes.of(error);
    }

    /** Whether an address has yet to give its first outcome. */
    boolean isUndecided() {
        return visiting.keySet().stream().anyMatch(endpoint -> !problems.containsKey(endpoint.toString()));
    }

    /** What a member said when it turned this node away. */
    Optional<Failure> refusal() {
        return Optional.ofNullable(refusal);
    }

    /** A line for each of {@code addresses} that led to no member, each after a line break. */
    String problemsAt(List<PeerAddress> addresses) {
        return addresses.stream()
                .map(address -> address.endpoint().map(Endpoint::toString).orElse(address.host()))
                .flatMap(key -> Stream.ofNullable(problems.get(key)).map(problem -> "\n" + key + ": " + problem))
                .collect(Collectors.joining());
    }

    Failure unreachable(String pool) {
        String tried = new TreeMap<>(problems)
                .entrySet().stream()
                        .map(each -> each.getKey() + ": " + each.getValue())
                        .collect(Collectors.joining("\n"));
        return Failure.cannot(
                "cannot reach the pool " + pool,
                (tried.isEmpty() ? "no address answered" : tried)
                        + (scope.loopbackOnly() ? "" : "\nand no member answered the beacon"),
                """
check that a member's agent is running and that its firewall lets its port in;
or name a member with --peer HOST[:PORT], or get a fresh invite;
if all members are behind routers, one needs a forwarded port or a public address, named with --advertise""");
    }

    private Optional<Endpoint> resolve(PeerAddress peer) {
        try {
            return Optional.of(transport.dialer().resolve(peer));
        } catch (UnknownHostException | IllegalArgumentException e) {
            if (!scope.loopbackOnly()) problems.put(peer.host(), "that name has no address");
            return Optional.empty();
        }
    }
}
