package potluck.node.jobnet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import potluck.core.reservation.Timing;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.Digests;
import potluck.platform.Quietly;
import potluck.platform.host.Nic;
import potluck.platform.settings.PortRange;
import potluck.platform.time.Scheduler;

/** Answers probes for a while after it is asked to. Strangers get nothing from it. */
final class ProbeListener {
    static final int TOKEN_CHARS = 32;
    static final int REACH = 'r';
    static final int FLOOD = 'f';

    /** Several full-size packets, even with jumbo frames. */
    static final int LARGE = 32 << 10;

    private final Scheduler scheduler;
    private final Roster roster;
    private final Semaphore room = new Semaphore(Timing.MAX_PROBE_CALLS);
    private final String callToken = Digests.randomHex(TOKEN_CHARS / 2);
    private final String answerToken = Digests.randomHex(TOKEN_CHARS / 2);
    private @Nullable ServerSocket socket;
    private long wantedUntil;

    ProbeListener(Scheduler scheduler, Roster roster) {
        this.scheduler = scheduler;
        this.roster = roster;
    }

    /** The port is 0 if none could be opened. */
    synchronized ProbeTarget open() {
        NodeInfo self = roster.self();
        List<String> addresses = self.rankNics().stream().map(Nic::address).toList();
        if (socket == null && !addresses.isEmpty()) {
            ServerSocket opened = bind(self.ports());
            if (opened != null) scheduler.run(() -> accept(opened));
            socket = opened;
        }
        wantedUntil = scheduler.millis() + Timing.PROBE_LISTENER_MILLIS;
        scheduler.after(Duration.ofMillis(Timing.PROBE_LISTENER_MILLIS + 100), this::closeIfUnwanted);
        return new ProbeTarget(
                self.id(), addresses, socket == null ? 0 : socket.getLocalPort(), callToken, answerToken);
    }

    private static @Nullable ServerSocket bind(@Nullable PortRange range) {
        // From the top, since ranks search the same ports from the bottom.
        int first = range == null ? 0 : range.forRanks().high();
        for (int port = first; port >= (range == null ? 0 : range.low()); port--) {
            try {
                return listen(port);
            } catch (IOException e) {
                // It is taken; try the next.
            }
        }
        return null;
    }

    /** A channel's socket, since that closes when its thread is interrupted, as it is at the agent's end. */
    private static ServerSocket listen(int port) throws IOException {
        ServerSocketChannel channel = ServerSocketChannel.open();
        try {
            return channel.bind(new InetSocketAddress(port), Timing.MAX_PROBE_CALLS)
                    .socket();
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    private synchronized void closeIfUnwanted() {
        if (scheduler.millis() < wantedUntil) return;
        Quietly.close(socket);
        socket = null;
    }

    private void accept(ServerSocket server) throws IOException {
        try {
            while (true) {
                Socket call = server.accept();
                if (room.tryAcquire()) scheduler.run(() -> answer(call));
                else call.close();
            }
        } catch (IOException e) {
            if (!server.isClosed()) throw e;
        }
    }

    private void answer(Socket call) {
        Scheduler.Timer deadline = scheduler.after(Duration.ofMillis(Timing.PROBE_CALL_MILLIS), call::close);
        try (call) {
            call.setTcpNoDelay(true);
            InputStream in = call.getInputStream();
            OutputStream out = call.getOutputStream();
            if (!MessageDigest.isEqual(in.readNBytes(TOKEN_CHARS), callToken.getBytes(UTF_8))) return;
            int wish = in.read();
            out.write(ByteBuffer.allocate(TOKEN_CHARS + 4)
                    .put(answerToken.getBytes(UTF_8))
                    .put(call.getInetAddress().getAddress(), 0, 4)
                    .array());
            byte[] large = new byte[LARGE];
            while (wish == FLOOD) out.write(large);
            in.skipNBytes(LARGE);
            out.write(0);
            // The acknowledgement must not share a packet with what follows.
            if (in.read() >= 0) out.write(large);
        } catch (IOException e) {
            // The caller judges the path, and ends a flood by hanging up.
        } finally {
            deadline.cancel();
            room.release();
        }
    }
}
