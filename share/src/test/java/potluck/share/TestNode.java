package potluck.share;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import potluck.core.JobId;
import potluck.platform.Quietly;
import potluck.platform.time.Clock;
import potluck.protocol.BlockInputStream;
import potluck.share.content.Bundle;
import potluck.share.content.Item;
import potluck.share.content.Timeouts;
import potluck.share.pieces.Source;

/** One agent's share, with directories of its own, that other nodes reach through pipes. */
final class TestNode implements Source {
    static final Clock CLOCK = () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    static final String ADDRESS = "192.0.2.1";
    static final String HOSTFILE = "192.0.2.1:2\n192.0.2.2:2\n";
    static final Timeouts BRIEF = new Timeouts(
            Duration.ofSeconds(1),
            Duration.ofSeconds(5),
            Duration.ofSeconds(30),
            Duration.ofMillis(300),
            Duration.ofSeconds(1));

    final Share.Settings settings;
    final Share share;

    final AtomicInteger connections = new AtomicInteger();

    /** Put between this node's server and each new connection. */
    volatile UnaryOperator<OutputStream> uplink = UnaryOperator.identity();

    volatile boolean needsConnecting;

    private final String name;

    TestNode(Path home, long cacheLimit, Path shareDir, Timeouts timeouts) {
        name = home.getFileName().toString();
        settings = new Share.Settings(
                home.resolve("cache"), cacheLimit, shareDir, home.resolve("export"), home.resolve("automount"));
        share = Share.open(settings, CLOCK, timeouts);
        share.sweepShares();
    }

    /** Publishes the whole of {@code directory} as the job's working directory. */
    PublishedJob submit(Path directory) {
        return submit(directory, false);
    }

    PublishedJob submit(Path directory, boolean sharedDir) {
        try (Bundle work = share.pack(List.of(new Item(".", directory)))) {
            return share.publish(new JobId("j1"), 1, Map.of("work", work), HOSTFILE, sharedDir);
        }
    }

    ReceivedJob receive(PublishedJob job, Source... sources) {
        return share.receive(job.ticket(), ADDRESS, List.of(sources), (done, total) -> {});
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean needsConnecting() {
        return needsConnecting;
    }

    @Override
    public Connection open(Duration silence) throws IOException {
        connections.incrementAndGet();
        Pipe requests = Pipe.open();
        Pipe answers = Pipe.open();
        Thread server = new Thread(() -> {
            try (InputStream in = Channels.newInputStream(requests.source());
                    OutputStream out = Channels.newOutputStream(answers.sink())) {
                share.serve(in, uplink.apply(out));
            } catch (IOException e) {
                // The client sees the connection close, as it would over a network.
            }
        });
        server.setDaemon(true);
        server.start();
        Selector selector = Selector.open();
        answers.source().configureBlocking(false).register(selector, SelectionKey.OP_READ);
        InputStream in = new BlockInputStream() {
            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                ByteBuffer into = ByteBuffer.wrap(bytes, offset, length);
                try {
                    selector.selectedKeys().clear();
                    if (selector.select(silence.toMillis()) == 0) throw new IOException("nothing came in time");
                } catch (ClosedSelectorException e) {
                    throw new IOException(e);
                }
                return answers.source().read(into);
            }
        };
        return new Connection(
                in,
                Channels.newOutputStream(requests.sink()),
                () -> List.<Closeable>of(selector, answers.source(), requests.sink())
                        .forEach(Quietly::close));
    }
}
