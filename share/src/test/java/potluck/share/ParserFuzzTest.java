package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import potluck.core.FailureException;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Manifest;
import potluck.share.content.Moment;
import potluck.share.content.Pulse;
import potluck.share.content.Timeouts;
import potluck.share.results.ResultMerger;
import potluck.share.results.ResultStream;

/** Feeds the parsers valid input with seeded damage. */
class ParserFuzzTest {
    private static final int VARIANTS = 150;

    @TempDir
    static Path temp;

    private static TestNode node;
    private static PublishedJob job;

    @BeforeAll
    static void start() throws IOException {
        Duration none = Duration.ZERO;
        Timeouts usual = Timeouts.DEFAULT;
        node = new TestNode(temp.resolve("ash"), 0, null, new Timeouts(usual.mount(), usual.bulk(), none, none, none));
        job = node.submit(Files.createDirectory(temp.resolve("empty")));
    }

    private static Stream<byte[]> variantsOf(byte[] valid) {
        Random random = new Random(1);
        return Stream.generate(() -> {
                    byte[] bytes = Arrays.copyOf(
                            valid, random.nextBoolean() ? valid.length : 1 + random.nextInt(valid.length));
                    for (int n = random.nextInt(3); n > 0; n--) {
                        bytes[random.nextInt(bytes.length)] =
                                (byte) (random.nextBoolean() ? random.nextInt() : '.' + random.nextInt(2));
                    }
                    return bytes;
                })
                .limit(VARIANTS);
    }

    static Stream<byte[]> manifests() throws IOException {
        var file = new Manifest.Entry("a/b/f", Content.of(new byte[3]), true, "/usr/f");
        return variantsOf(new Manifest(List.of("a", "a/b"), List.of(file)).encode());
    }

    @MethodSource("manifests")
    @ParameterizedTest
    void manifestIsRefusedOrStaysInside(byte[] bytes) {
        Manifest manifest;
        try {
            manifest = Manifest.decode(bytes);
        } catch (IOException | FailureException refused) {
            return;
        }
        Stream.concat(manifest.directories().stream(), manifest.files().stream().map(Manifest.Entry::path))
                .forEach(path -> assertThat(path.split("/", -1)).doesNotContain("", ".", ".."));
    }

    static Stream<byte[]> results() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ResultStream stream = new ResultStream(bytes);
        stream.link("l", "..");
        stream.file("x./f", 2, new ByteArrayInputStream(new byte[2]));
        stream.file("l/g", 0, InputStream.nullInputStream());
        stream.emptyDirectory(".x/d");
        stream.omitted("p", "why");
        stream.end();
        return variantsOf(bytes.toByteArray());
    }

    @MethodSource("results")
    @ParameterizedTest
    void resultsStayInside(byte[] bytes) throws IOException {
        Path parent = temp.resolve("parent");
        Path cwd = Files.createDirectories(parent.resolve("cwd"));
        ResultMerger merger = job.results(cwd, cwd.resolve(".record"), Moment.now());
        try {
            merger.accept("birch", "/kept", new ByteArrayInputStream(bytes));
        } catch (FailureException refused) {
            assertThat(refused.failure().cause()).isNotBlank();
        }
        merger.finish();
        assertThat(Disk.list(parent)).containsExactly(cwd);
        Disk.delete(parent, Pulse.NONE);
    }

    static Stream<byte[]> requests() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeByte(1);
        out.writeUTF("t");
        out.writeShort(1);
        out.writeUTF("0".repeat(64));
        out.writeInt(0);
        out.writeInt(1);
        return variantsOf(bytes.toByteArray());
    }

    @MethodSource("requests")
    @ParameterizedTest
    void requestWithNoKnownHashGetsNoData(byte[] bytes) {
        ByteArrayOutputStream answer = new ByteArrayOutputStream();
        try {
            node.share.serve(new ByteArrayInputStream(bytes), answer);
        } catch (IOException refused) {
            assertThat(answer.size()).isZero();
        }
        assertThat(answer.size()).isLessThanOrEqualTo(2);
    }
}
