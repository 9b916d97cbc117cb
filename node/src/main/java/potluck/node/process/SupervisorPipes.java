package potluck.node.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import potluck.platform.Quietly;
import potluck.protocol.FrameStream;
import potluck.protocol.process.NativeMessage;

/** The three ways to and from a supervisor. {@code guardian} is its parent, and {@code started} is how many processes earlier agents have had it start. */
record SupervisorPipes(
        OutputStream orders, InputStream reports, InputStream output, ProcessHandle guardian, int started)
        implements Closeable {
    /** A supervisor that ends with this agent. */
    static SupervisorPipes start(Path directory) throws IOException {
        Process guardian = builder(directory, "supervise", directory.toString()).start();
        return new SupervisorPipes(
                guardian.getOutputStream(),
                guardian.getInputStream(),
                guardian.getErrorStream(),
                guardian.toHandle(),
                0);
    }

    private static ProcessBuilder builder(Path directory, String... words) {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(Stream.of(directory.resolve(NativeProgram.NAME).toString()), Stream.of(words))
                        .toList());
        builder.environment().clear();
        return builder;
    }

    static Path socketOf(Path directory) {
        return directory.resolveSibling(directory.getFileName() + ".socket");
    }

    /** A supervisor behind {@code keeper.c}, which a later agent can attach to. */
    static SupervisorPipes startKept(Path directory) throws IOException {
        // A keeper that has started nothing ends with its agent.
        Files.deleteIfExists(socketOf(directory));
        Process keeper = builder(
                        directory,
                        "keep",
                        directory.toString(),
                        socketOf(directory).getFileName().toString())
                .directory(Objects.requireNonNull(directory.getParent()).toFile())
                .redirectErrorStream(true)
                .start();
        String complaint = new String(keeper.getInputStream().readAllBytes(), UTF_8);
        if (!complaint.isEmpty()) throw new IOException(complaint.strip());
        return attach(directory, 0);
    }

    /** Its output goes on after {@code framesHad}. */
    static SupervisorPipes attach(Path directory, long framesHad) throws IOException {
        List<SocketChannel> channels = new ArrayList<>();
        try {
            for (int channel = 0; channel < 3; channel++) channels.add(connect(directory, channel, framesHad));
            InputStream reports = Channels.newInputStream(channels.get(1));
            NativeMessage greeting = NativeMessage.read(new FrameStream(reports, OutputStream.nullOutputStream()));
            return new SupervisorPipes(
                    Channels.newOutputStream(channels.get(0)),
                    reports,
                    Channels.newInputStream(channels.get(2)),
                    ProcessHandle.of(greeting.first())
                            .orElseThrow(() -> new IOException("the job's supervisor has gone")),
                    (int) greeting.second());
        } catch (IOException e) {
            channels.forEach(Quietly::close);
            throw e;
        }
    }

    private static SocketChannel connect(Path directory, int channel, long framesHad) throws IOException {
        SocketChannel socket = SocketChannel.open(UnixDomainSocketAddress.of(socketOf(directory)));
        socket.write(ByteBuffer.wrap(new NativeMessage(NativeMessage.ATTACH, channel, framesHad).encode()));
        return socket;
    }

    static boolean isKept(Path directory) {
        try {
            SocketChannel.open(UnixDomainSocketAddress.of(socketOf(directory))).close();
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Returns when the processes that are kept there are gone. */
    static void discard(Path directory) {
        try (SocketChannel orders = connect(directory, 0, 0)) {
            orders.write(ByteBuffer.wrap(new NativeMessage(NativeMessage.QUIT, 0, 0).encode()));
            orders.read(ByteBuffer.allocate(1));
        } catch (IOException e) {
            // There are none.
        }
        Quietly.deleteTree(socketOf(directory));
        Quietly.deleteTree(directory);
    }

    @Override
    public void close() {
        Stream.of(orders, reports, output).forEach(Quietly::close);
    }
}
