package potluck.node.jobnet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import potluck.core.reservation.Timing;
import potluck.platform.Causes;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Ipv4;
import potluck.platform.time.Clock;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;

/** The calling side of a probe. */
final class Prober {

    // Once one address works, a dead one should not hold the job up.
    private static final Duration STRAGGLER_TIMEOUT = Duration.ofMillis(250);

    private Prober() {}

    /** Calls every address of {@code target} at once. */
    static List<Reach> reach(Scheduler scheduler, ProbeTarget target, Set<String> ownAddresses) {
        CompletableFuture<Boolean> oneWorks = new CompletableFuture<>();
        List<CompletableFuture<Reach>> calls = target.addresses().stream()
                .map(address -> scheduler.call(() -> {
                    Reach reach = ownAddresses.contains(address)
                            ? new Reach(address, Reach.Outcome.STRANGER, "both machines have this address")
                            : reach(target, address);
                    if (reach.works()) oneWorks.complete(true);
                    return reach;
                }))
                .toList();
        CompletableFuture<Void> all = CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new));
        CompletableFuture.anyOf(all, oneWorks).join();
        Futures.within(STRAGGLER_TIMEOUT, all);
        return IntStream.range(0, calls.size())
                .mapToObj(i -> calls.get(i).getNow(new Reach(target.addresses().get(i), Reach.Outcome.NO_ANSWER, "")))
                .toList();
    }

    private static Reach reach(ProbeTarget target, String address) {
        Reach.Outcome ifSilent = Reach.Outcome.NO_ANSWER;
        try (Socket socket = connect(target, address)) {
            ifSilent = Reach.Outcome.STRANGER;
            String seenAs = introduce(socket, target, ProbeListener.REACH);
            if (!seenAs.equals(socket.getLocalAddress().getHostAddress()))
                return new Reach(address, Reach.Outcome.NAT, seenAs);
            ifSilent = Reach.Outcome.LARGE_PACKETS_LOST;
            socket.getOutputStream().write(new byte[ProbeListener.LARGE]);
            socket.getInputStream().skipNBytes(1);
            ifSilent = Reach.Outcome.LARGE_REPLIES_LOST;
            socket.getOutputStream().write(0);
            socket.getInputStream().skipNBytes(ProbeListener.LARGE);
            return new Reach(address, Reach.Outcome.OK, "");
        } catch (IOException e) {
            String cause = Causes.of(e);
            if (ifSilent != Reach.Outcome.NO_ANSWER || e instanceof SocketTimeoutException)
                return new Reach(address, ifSilent, "");
            // The JDK has these two types for a call that was turned away, and none for a network with no route.
            boolean refused = e instanceof java.net.ConnectException || e instanceof java.net.NoRouteToHostException;
            return new Reach(address, refused ? Reach.Outcome.REFUSED : Reach.Outcome.NO_ROUTE, cause);
        }
    }

    /** The rate at which {@code address} can send to this node, in Mbit/s; 0 if it cannot. */
    static double megabits(Clock clock, ProbeTarget target, String address, Duration time) {
        try (Socket socket = connect(target, address)) {
            introduce(socket, target, ProbeListener.FLOOD);
            // The first part shows only TCP's slow start and a shaper's burst.
            receive(clock, socket, time.dividedBy(3));
            long start = clock.nanos();
            long bytes = receive(clock, socket, time);
            return bytes * 8000.0 / (clock.nanos() - start);
        } catch (IOException e) {
            return 0;
        }
    }

    private static long receive(Clock clock, Socket socket, Duration time) throws IOException {
        byte[] buffer = new byte[1 << 16];
        long bytes = 0;
        for (long start = clock.nanos(); clock.nanos() - start < time.toNanos(); ) {
            int count = socket.getInputStream().read(buffer);
            if (count < 0) throw new EOFException();
            bytes += count;
        }
        return bytes;
    }

    private static Socket connect(ProbeTarget target, String address) throws IOException {
        if (target.port() == 0) throw new ConnectException("every port of its --ports is taken");
        Socket socket = new Socket(java.net.Proxy.NO_PROXY);
        try {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(Timing.PROBE_READ_MILLIS);
            socket.connect(new Endpoint(address, target.port()).socketAddress(), Timing.PROBE_CONNECT_MILLIS);
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    /** Gives the address that the callee sees this node calling from. */
    private static String introduce(Socket socket, ProbeTarget target, int wish) throws IOException {
        socket.getOutputStream().write((target.callToken() + (char) wish).getBytes(UTF_8));
        byte[] answer = socket.getInputStream().readNBytes(ProbeListener.TOKEN_CHARS + 4);
        if (answer.length < ProbeListener.TOKEN_CHARS + 4
                || !new String(answer, ISO_8859_1).startsWith(target.answerToken())) {
            throw new ProtocolException("a stranger answers");
        }
        return Ipv4.format(ByteBuffer.wrap(answer).getInt(ProbeListener.TOKEN_CHARS));
    }
}
