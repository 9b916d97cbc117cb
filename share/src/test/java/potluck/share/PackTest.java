package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.share.content.Bundle;
import potluck.share.content.Item;
import potluck.share.content.Moment;
import potluck.share.content.SizeLimits;
import potluck.share.results.ResultMerger;

class PackTest extends ShareFixture {
    private TestNode ash;

    @BeforeEach
    void start() {
        ash = node("ash");
    }

    private Failure refusal(Item... items) {
        return failureOf(() -> ash.share.pack(List.of(items)));
    }

    @Test
    void takesDirectoriesWholeAndFollowsLinks() throws IOException {
        write(cwd.resolve("data/deep/a"), "aaa");
        Files.createSymbolicLink(cwd.resolve("data/b"), write(temp.resolve("elsewhere"), "bb"));

        try (Bundle bundle = ash.share.pack(List.of(
                new Item("./data/", cwd.resolve("data")),
                new Item("data/deep/a", cwd.resolve("data/deep/a")),
                Item.directory("out/logs")))) {
            assertThat(bundle.paths()).containsExactly("data/b", "data/deep/a");
            assertThat(bundle.fileCount()).isEqualTo(2);
            assertThat(bundle.bytes()).isEqualTo(5);
            PublishedJob job = ash.share.publish(new JobId("j"), 1, Map.of("work", bundle), "", false);
            Path work = node("birch").receive(job, ash).workDir();
            assertThat(work.resolve("out/logs")).isEmptyDirectory();
            assertThat(work.resolve("data/b")).hasContent("bb");
        }
    }

    @Test
    void laterEditsDoNotReachTheJob() throws IOException {
        write(cwd.resolve("in"), "before");
        PublishedJob job = ash.submit(cwd);
        write(cwd.resolve("in"), "after!");

        assertThat(node("birch").receive(job, ash).workDir().resolve("in")).hasContent("before");
    }

    @Test
    void fileRewrittenWithItsOldSizeAndTimeIsStillNew() throws IOException {
        Path file = write(cwd.resolve("in"), "version 0");
        FileTime time = Files.getLastModifiedTime(file);
        settle(file);
        TestNode birch = node("birch");
        for (int i = 1; i < 10; i++) {
            ash.submit(cwd).close();
            Files.setLastModifiedTime(write(file, "version " + i), time);
            assertThat(birch.receive(ash.submit(cwd), ash).workDir().resolve("in"))
                    .hasContent("version " + i);
        }
    }

    @Test
    void unchangedFileIsNotReadAgain() throws IOException {
        Path io = Path.of("/proc/thread-self/io");
        assumeTrue(Files.isReadable(io), "the kernel does not count bytes read");
        writeRandom(cwd.resolve("big"), 16 * PIECE, 1);
        settle(cwd.resolve("big"));
        ash.submit(cwd).close();

        long before = bytesRead(io);
        ash.submit(cwd).close();
        assertThat(bytesRead(io) - before).isLessThan(PIECE);
    }

    @Test
    void packingTheSameItemsAgainSeesEveryChange() throws IOException {
        Path file = Files.writeString(cwd.resolve("a"), "one");
        List<Item> items = List.of(new Item("a", file));
        settle(file);
        for (int round = 0; round < 2; round++) {
            try (Bundle bundle = ash.share.pack(items)) {
                assertThat(bundle.bytes()).isEqualTo(3);
            }
        }
        Files.writeString(file, "three");
        try (Bundle bundle = ash.share.pack(items)) {
            assertThat(bundle.bytes()).isEqualTo(5);
        }
        Files.delete(file);
        for (String name : List.of("b", "c")) {
            settle(Files.writeString(Files.createDirectories(file).resolve(name), name));
            try (Bundle bundle = ash.share.pack(items)) {
                assertThat(bundle.paths()).contains("a/" + name);
            }
        }
    }

    private static long bytesRead(Path io) throws IOException {
        return Long.parseLong(Files.readAllLines(io).get(0).replace("rchar: ", ""));
    }

    @Test
    void missingInputIsNamed() {
        Failure failure = refusal(new Item("nope", cwd.resolve("nope")));
        assertThat(failure.problem()).contains("nope");
        assertThat(failure.cause()).contains("no such file");
    }

    @Test
    void directoryThatTravelsAnywayIsNotCountedAgainThroughALink() throws IOException {
        write(cwd.resolve("lib/a"), "a");
        Files.createSymbolicLink(cwd.resolve("alias"), Path.of("lib"));
        Files.createSymbolicLink(Files.createDirectory(cwd.resolve("case")).resolve("mesh"), cwd.resolve("lib"));
        Path outside = write(temp.resolve("outside/b"), "b").getParent();
        for (String name : List.of("far1", "far2")) Files.createSymbolicLink(cwd.resolve(name), outside);

        try (Bundle bundle = ash.share.pack(List.of(new Item(".", cwd)))) {
            assertThat(bundle.paths()).containsExactly("far1/b", "lib/a");
            PublishedJob job = ash.share.publish(new JobId("j"), 1, Map.of("work", bundle), "", false);
            ReceivedJob got = node("birch").receive(job, ash);
            for (Path copy : List.of(got.workDir(), got.root("work"))) {
                assertThat(copy.resolve("case/mesh").toRealPath())
                        .isEqualTo(copy.resolve("lib").toRealPath());
                assertThat(copy.resolve("far2/b")).hasContent("b");
            }
            write(got.workDir().resolve("alias/new"), "new");
            ResultMerger merger = job.results(cwd, replaced, Moment.now());
            merger.accept("birch", "/kept", streamOf(got));

            assertThat(merger.finish()).isEmpty();
            assertThat(cwd.resolve("lib/new")).hasContent("new");
        }
    }

    @Test
    void linkIsCopiedIfAnotherItemLiesBeneathIt() throws IOException {
        write(cwd.resolve("lib/a"), "a");
        write(cwd.resolve("lib/b"), "b");
        Files.createSymbolicLink(cwd.resolve("alias"), Path.of("lib"));

        try (Bundle bundle = ash.share.pack(List.of(new Item(".", cwd), new Item("alias/a", cwd.resolve("alias/a"))))) {
            assertThat(bundle.paths()).containsExactly("alias/a", "alias/b", "lib/a", "lib/b");
        }
    }

    @Test
    void danglingLinkIsRefused() throws IOException {
        Files.createSymbolicLink(cwd.resolve("link"), Path.of("gone"));
        assertThat(refusal(new Item(".", cwd)).cause()).contains("link to a file that does not exist");
    }

    @ParameterizedTest
    @ValueSource(strings = {"..", ".", "loop"})
    void linkLoopIsRefused(String target) throws IOException {
        Files.createSymbolicLink(Files.createDirectory(cwd.resolve("d")).resolve("loop"), Path.of(target));
        assertThat(refusal(new Item(".", cwd)).cause()).contains("link loop");
    }

    @Test
    void specialFilesAreRefusedWithoutBeingOpened() throws Exception {
        mkfifo(cwd.resolve("pipe"));
        assertThat(refusal(new Item(".", cwd)).cause()).contains("a named pipe");
        assertThat(refusal(new Item("zero", Path.of("/dev/zero"))).cause()).contains("a device");
        try (var socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            socket.bind(UnixDomainSocketAddress.of(temp.resolve("s")));
            assertThat(refusal(new Item("s", temp.resolve("s"))).cause()).contains("a socket");
        }
    }

    @Test
    void fileThatChangesWhileItIsReadIsRefused() throws Exception {
        Path file = cwd.resolve("log");
        try (RandomAccessFile log = new RandomAccessFile(file.toFile(), "rw")) {
            log.setLength(200_000_000);
            CountDownLatch writing = new CountDownLatch(1);
            Future<?> writer = background.submit(() -> {
                while (!Thread.currentThread().isInterrupted()) {
                    log.write(1);
                    writing.countDown();
                }
                return null;
            });
            writing.await();
            assertThat(refusal(new Item("log", file)).cause()).contains("changed while it was being read");
            writer.cancel(true);
        }
        assertThat(filesIn(ash.settings.cacheDir())).containsExactly("v1/area");
    }

    @ParameterizedTest
    @ValueSource(strings = {"../x", "/etc/x", "a/../../x", "a\0b", ""})
    void pathOutsideTheBundleIsRefused(String path) throws IOException {
        assertThat(refusal(new Item(path, write(cwd.resolve("f"), "x"))).cause())
                .contains("outside");
    }

    @Test
    void twoFilesCannotShareAPath() throws IOException {
        Path one = write(cwd.resolve("one"), "1");
        Path two = write(cwd.resolve("two"), "2");
        assertThat(refusal(new Item("x", one), new Item("x", two)).cause()).contains("two different files");
        assertThat(refusal(new Item("x", one), new Item("x/y", two)).cause()).contains("two different files");
        assertThat(refusal(new Item("x/y", one), new Item("x", two)).cause()).contains("two different files");
    }

    @Test
    void jobBeyondTheLimitsIsRefusedBeforeAnythingIsRead() throws IOException {
        try (RandomAccessFile sparse = new RandomAccessFile(cwd.resolve("huge").toFile(), "rw")) {
            sparse.setLength(SizeLimits.MAX_BYTES + 1);
        }
        assertThat(refusal(new Item(".", cwd)).cause()).contains("50.0 GB");

        Item[] many = new Item[SizeLimits.MAX_FILES + 1];
        Arrays.setAll(many, i -> Item.directory("d" + i));
        assertThat(refusal(many).cause()).contains("20000 files");
    }
}
