package potluck.agent.control;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;
import potluck.platform.host.Commands;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;

class LocalServerTest {
    /** A server in a JVM of its own, whose descriptors the test can take away. It ends with its stdin. */
    static final class Served {
        public static void main(String[] arguments) throws IOException {
            try (LocalServer server = new LocalServer(
                    Scheduler.ofThisMachine(),
                    Path.of(arguments[0]),
                    (request, command) -> CompletableFuture.completedFuture(7))) {
                LoggerFactory.getLogger(server.getClass()).warn("listening");
                System.in.readAllBytes();
            }
        }
    }

    @Test
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void commandsAreServedAgainAfterAcceptHasFailed(@TempDir Path temp) throws IOException {
        Path socket = temp.resolve("socket");
        Process server = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Served.class.getName(),
                        socket.toString())
                .redirectErrorStream(true)
                .start();
        try (BufferedReader log = server.inputReader()) {
            assertThat(log.lines().anyMatch(line -> line.contains("listening"))).isTrue();
            // Classes cannot be loaded without descriptors either.
            assertThat(statusOf(connect(socket))).isEqualTo("7");

            limitDescriptors(server, 3);
            SocketChannel waiting = connect(socket);
            assertThat(log.lines().anyMatch(line -> line.contains("cannot accept a command")))
                    .isTrue();
            limitDescriptors(server, 1024);

            assertThat(statusOf(waiting)).isEqualTo("7");
            assertThat(statusOf(connect(socket))).isEqualTo("7");
        } finally {
            server.destroyForcibly();
        }
    }

    private static void limitDescriptors(Process process, int limit) {
        Commands.Result result = Commands.run("prlimit", "--pid=" + process.pid(), "--nofile=" + limit + ":");
        assertThat(result.succeeded()).as(result.output()).isTrue();
    }

    private static SocketChannel connect(Path socket) throws IOException {
        return SocketChannel.open(UnixDomainSocketAddress.of(socket));
    }

    private static String statusOf(SocketChannel channel) throws IOException {
        try (channel) {
            FrameStream frames = new FrameStream(Channels.newInputStream(channel), Channels.newOutputStream(channel));
            frames.write(LocalSocket.VERSION, LocalSocket.CURRENT_VERSION);
            frames.write(LocalSocket.REQUEST, "{}");
            frames.read();
            return frames.read().text();
        }
    }
}
