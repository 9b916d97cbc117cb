package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.share.content.Content;
import potluck.share.content.Stamp;
import potluck.share.content.Timeouts;

/** Nodes, and a user's directory to submit from. */
@Timeout(60)
abstract class ShareFixture {
    static final int PIECE = Content.PIECE_BYTES;
    static final long ROOMY = 1L << 33;

    final ExecutorService background = Executors.newCachedThreadPool();

    @TempDir
    Path temp;

    Path cwd;
    Path replaced;

    @BeforeEach
    void makeDirectories() throws IOException {
        cwd = Files.createDirectory(temp.resolve("cwd"));
        replaced = temp.resolve("record/replaced");
    }

    @AfterEach
    void stopThreads() {
        background.shutdownNow();
    }

    TestNode node(String name) {
        return node(name, ROOMY, null, Timeouts.DEFAULT);
    }

    TestNode node(String name, long cacheLimit, Path shareDir, Timeouts timeouts) {
        return new TestNode(temp.resolve(name), cacheLimit, shareDir, timeouts);
    }

    static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    static byte[] writeRandom(Path file, int size, long seed) throws IOException {
        byte[] bytes = new byte[size];
        new Random(seed).nextBytes(bytes);
        Files.createDirectories(file.getParent());
        Files.write(file, bytes);
        return bytes;
    }

    /** Waits until the file's last change is surely in the past. */
    static void settle(Path file) {
        Awaitility.await()
                .pollInterval(Duration.ofMillis(25))
                .until(() -> Stamp.of(file).settledBefore(Stamp.nowNanos() - 20_000_000));
    }

    static void mkfifo(Path path) throws Exception {
        assertThat(new ProcessBuilder("mkfifo", path.toString()).start().waitFor())
                .isZero();
    }

    static int mode(Path path) throws IOException {
        return Stamp.of(path).mode() & 0777;
    }

    /** Everything beneath {@code root} but directories. */
    static List<String> filesIn(Path root) throws IOException {
        try (Stream<Path> all = Files.walk(root)) {
            return all.filter(path -> Files.isSymbolicLink(path) || !Files.isDirectory(path))
                    .map(path -> root.relativize(path).toString())
                    .sorted()
                    .toList();
        }
    }

    static Failure failureOf(Executable action) {
        Failure failure = assertThrows(FailureException.class, action).failure();
        assertThat(failure.remedy()).isNotBlank();
        return failure;
    }

    static byte[] resultsOf(ReceivedJob job) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        job.sendResults(bytes);
        return bytes.toByteArray();
    }

    static InputStream streamOf(ReceivedJob job) throws IOException {
        return new ByteArrayInputStream(resultsOf(job));
    }

    interface Tap {
        /** Sees each block before it is sent, and may change it, wait or fail. */
        void before(long sentBytes, byte[] block) throws IOException, InterruptedException;
    }

    static UnaryOperator<OutputStream> tapped(Tap tap) {
        return connection -> new FilterOutputStream(connection) {
            private long sent;

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                byte[] block = Arrays.copyOfRange(bytes, offset, offset + length);
                try {
                    tap.before(sent, block);
                } catch (InterruptedException e) {
                    throw new IOException(e);
                }
                out.write(block);
                sent += length;
            }
        };
    }
}
