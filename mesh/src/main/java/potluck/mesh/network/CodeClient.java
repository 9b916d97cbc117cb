package potluck.mesh.network;

import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.mesh.identity.Invite;
import potluck.mesh.identity.JoinCode;
import potluck.mesh.network.CodeExchange.Answer;
import potluck.mesh.network.CodeExchange.Verdict;
import potluck.platform.Causes;
import potluck.platform.host.Endpoint;
import potluck.platform.settings.PeerAddress;
import potluck.platform.time.Scheduler;

/** Finds the node that has given out a code, and gets the invite from it. One is for one use. */
public final class CodeClient {
    private static final Duration SEARCH = Duration.ofSeconds(3);
    // A whole class may be asking at once.
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(10);
    private static final int MOST_PLACES = 8;
    private static final int TRIES_WHEN_SLOWED = 5;

    private final Network network;
    private final Scope scope;
    private final Scheduler scheduler;
    private final JoinCode code;
    private final Map<String, String> problems = new TreeMap<>();
    private Verdict nearest = Verdict.NO_SUCH_CODE;

    public CodeClient(Network network, Scope scope, Scheduler scheduler, JoinCode code) {
        this.network = network;
        this.scope = scope;
        this.scheduler = scheduler;
        this.code = code;
    }

    /** Tries {@code named}, and then whoever announces the code's number on this network. */
    public Invite fetch(List<PeerAddress> named) throws InterruptedException {
        BlockingQueue<PeerAddress> found = new LinkedBlockingQueue<>(named);
        Set<PeerAddress> tried = new HashSet<>();
        try (Beacon beacon = new Beacon(code.beaconKey(), network, scope, scheduler)) {
            beacon.start(endpoint -> found.add(PeerAddress.of(endpoint)));
            beacon.listenOn(scope.forAgents(network.interfaces()));
            long deadline = scheduler.millis() + SEARCH.toMillis();
            // Each false pool gets one guess at the code, so only a few are asked.
            while (tried.size() < named.size() + MOST_PLACES) {
                PeerAddress place = found.poll(deadline - scheduler.millis(), TimeUnit.MILLISECONDS);
                if (place == null) break;
                String invite = tried.add(place) ? askPatiently(place) : "";
                if (invite.isEmpty()) continue;
                Invite given = Invite.parse(invite);
                return given.at(Stream.concat(Stream.of(place), given.addresses().stream())
                        .distinct()
                        .toList());
            }
        }
        throw failure().exception();
    }

    /** Empty if it gives none. */
    private String askPatiently(PeerAddress place) throws InterruptedException {
        for (int tries = 0; tries < TRIES_WHEN_SLOWED; tries++) {
            try {
                Answer answer = ask(place);
                if (answer.invite() != null) return answer.invite();
                if (answer.verdict() == Verdict.NO_SUCH_CODE) problems.put(place.toString(), "it has no such code now");
                else nearest = answer.verdict();
                if (answer.verdict() != Verdict.TOO_MANY_TRIES) return "";
                Thread.sleep(CodeDesk.MILLIS_PER_TRY);
            } catch (IOException e) {
                problems.put(place.toString(), Causes.of(e));
                return "";
            }
        }
        return "";
    }

    private Answer ask(PeerAddress place) throws IOException {
        if (scope.loopbackOnly()
                && place.endpoint()
                        .filter(known -> scope.permits(known.address()))
                        .isEmpty()) throw new IOException("--listen keeps this node on loopback");
        Endpoint endpoint = place.endpoint().isPresent()
                ? place.endpoint().get()
                : new Endpoint(network.resolve(place.host()), place.port());
        try (Socket socket = network.connect(endpoint, SEARCH)) {
            socket.setSoTimeout((int) ANSWER_TIMEOUT.toMillis());
            socket.setTcpNoDelay(true);
            return new CodeExchange(socket.getInputStream(), socket.getOutputStream()).ask(code);
        }
    }

    private Failure failure() {
        if (nearest == Verdict.TOO_MANY_TRIES)
            return Failure.tryAgain(
                    "the pool does not take a code from here now",
                    "too many wrong ones have come from this address",
                    "wait half a minute, or ask for the whole invite");
        if (nearest == Verdict.WRONG)
            return Failure.cannot(
                    "the pool does not accept this code",
                    "its number is right, and its words are not",
                    "compare it with the one that is shown, word by word");
        return Failure.cannot(
                "cannot find the pool of this code",
                "no node on this network announces a code with the number " + code.number()
                        + problems.entrySet().stream()
                                .map(each -> "\n" + each.getKey() + ": " + each.getValue())
                                .collect(Collectors.joining()),
                "check the number, and that the code has not run out;\n"
                        + "from another network or a virtual machine, add the address that is shown with it: potluck join CODE HOST");
    }
}
