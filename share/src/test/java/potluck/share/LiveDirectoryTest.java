package potluck.share;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.host.SystemFiles;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Moment;
import potluck.share.content.Stamp;
import potluck.share.serving.HiddenPaths;

/** What a worker can reach by any calls, which need not be those of a kernel. */
@Timeout(60)
class LiveDirectoryTest {
    private static final int READ_WRITE = 2;
    private static final String SECRET = "the secret";

    @TempDir
    Path temp;

    private TestMounts mounts;
    private Path root;

    @BeforeEach
    void makeFiles() throws IOException {
        mounts = new TestMounts(temp);
        root = temp.resolve("root");
        for (String name : List.of("outside/key", "root/.env", "root/.git/config", "root/sub/.token"))
            ShareFixture.write(temp.resolve(name), SECRET);
        for (String name : List.of("plain", "data/.index", ".config/run.toml"))
            ShareFixture.write(root.resolve(name), "open");
        Files.createSymbolicLink(root.resolve("out"), temp.resolve("outside"));
    }

    @AfterEach
    void close() {
        mounts.close();
    }

    private TestFiles directory(String... named) throws IOException {
        return TestFiles.live(root, named);
    }

    private FileService worker(TestFiles directory) throws IOException {
        return directory.workerOn(mounts);
    }

    private static FileCall at(FileOperation operation, String path) {
        return FileCall.of(operation, FileCall.Target.ofPath(path, 0));
    }

    /** The text, or minus an errno. */
    private static String read(FileService worker, String path) throws IOException {
        FileReply opened = worker.call(at(new FileOperation.Open(0), path));
        if (opened.failed()) return Long.toString(opened.result());
        FileCall.Target handle = FileCall.Target.ofHandle(opened.result());
        FileReply read = worker.call(FileCall.of(new FileOperation.Read(0, 100), handle));
        String text = read.failed()
                ? Long.toString(read.result())
                : UTF_8.decode(read.data()).toString();
        assertThat(worker.call(FileCall.of(new FileOperation.Close(), handle)).errno())
                .isZero();
        return text;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "../outside/key",
                "out/key",
                "out",
                "/etc/passwd",
                "sub/../../outside/key",
                "./.env",
                "sub//.token",
                ".env",
                ".git/config",
                "sub/.token"
            })
    void noSpellingReadsWhatIsOutsideOrHidden(String path) throws IOException {
        FileService worker = worker(directory());
        assertThat(read(worker, "plain")).isEqualTo("open");
        assertThat(read(worker, path)).matches("-\\d+");
    }

    @Test
    void hiddenPathsAreNotListedAndStayHiddenWhenTheirDirectoryMovesOrTheyAreSavedAnew() throws IOException {
        TestFiles directory = directory("data", ".config/run.toml");
        FileService worker = worker(directory);
        assertThat(DirectoryPage.in(worker.call(at(new FileOperation.ListPage(0), "")))
                        .entries())
                .extracting(DirectoryPage.Entry::name)
                .containsExactlyInAnyOrder("plain", "sub", "data", "out", ".config");
        assertThat(read(worker, "data/.index")).isEqualTo("open");
        assertThat(read(worker, ".config/run.toml")).isEqualTo("open");

        assertThat(worker.call(at(new FileOperation.Rename(0, 0), "")
                                .named("sub")
                                .to("data", "sub"))
                        .errno())
                .isEqualTo(Errno.EACCES);
        assertThat(worker.call(at(new FileOperation.Rename(0, 0), "")
                                .named("sub")
                                .to("", "moved"))
                        .errno())
                .isZero();
        Files.move(
                Files.writeString(root.resolve("draft"), SECRET), root.resolve(".env"), StandardCopyOption.ATOMIC_MOVE);
        assertThat(read(worker, "moved/.token")).isEqualTo("-" + Errno.EACCES);
        assertThat(read(worker, ".env")).isEqualTo("-" + Errno.ENOENT);
        assertThat(directory.questions).containsExactly("read sub/.token", "read moved/.token");
        assertThat(directory.warnings).singleElement().asString().contains("/root/.env");
    }

    private void saveAsAnEditor(String path, String text) throws IOException {
        Files.move(Files.writeString(root.resolve("draft"), text), root.resolve(path), StandardCopyOption.ATOMIC_MOVE);
    }

    /** A file's time of birth moves in ticks. */
    private static void letATickPass() throws InterruptedException {
        Thread.sleep(30);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sub/.token", "sub/.token~", "sub/.token.swp", "sub/.#.token", "sub/.env", "new/.netrc"})
    void whatTheUserSavesDuringTheJobStaysHiddenAtAnyDepth(String path) throws Exception {
        FileService worker = worker(directory());
        letATickPass();
        Files.createDirectory(root.resolve("new"));
        saveAsAnEditor(path, SECRET);

        assertThat(read(worker, path)).matches("-\\d+");
        assertThat(DirectoryPage.in(worker.call(at(new FileOperation.ListPage(0), path.substring(0, 3))))
                        .entries())
                .isEmpty();
    }

    @Test
    void aDirectoryMadeInTheMillisecondThatTheJobBeganIsNotTheJobs() throws Exception {
        long born = worker(directory())
                .call(at(new FileOperation.Look(), "sub"))
                .status()
                .born();
        HiddenPaths hidden = HiddenPaths.of(root, new Moment(born - born % 1_000_000, 0), LastingMap.none());
        FileService worker = worker(directory());
        letATickPass();
        saveAsAnEditor("sub/.#.token", SECRET);

        FileStatus sub = worker.call(at(new FileOperation.Look(), "sub")).status();
        assertThat(hidden.hides(
                        sub,
                        ".#.token",
                        worker.call(at(new FileOperation.Look(), "sub/.#.token"))
                                .status()))
                .isTrue();
    }

    @Test
    void aSavedFileStaysHiddenInAMovedDirectoryAndANamedOneStaysShown() throws Exception {
        ShareFixture.write(root.resolve("data/.env"), "open");
        FileService worker = worker(directory("data/.env"));
        letATickPass();
        assertThat(worker.call(at(new FileOperation.Rename(0, 0), "")
                                .named("sub")
                                .to("", "moved"))
                        .errno())
                .isZero();
        saveAsAnEditor("moved/.token", SECRET);
        saveAsAnEditor("data/.env", "edited");

        assertThat(read(worker, "moved/.token")).isEqualTo("-" + Errno.EACCES);
        assertThat(read(worker, "data/.env")).isEqualTo("edited");
    }

    @Test
    void theSubmittersRanksMayMakeHiddenFilesForTheOthersAtAnyDepth() throws Exception {
        FileService worker = worker(directory());
        letATickPass();
        for (String path : List.of("sub/.done", "data/.token", "new/.token")) {
            ShareFixture.write(root.resolve(path), "made");
            assertThat(read(worker, path)).as(path).isEqualTo("made");
        }
    }

    @Test
    void aListingThatIsUnderWayIsNoWayPastTheCheckOfNames() throws IOException {
        for (int i = 0; i < 2000; i++) Files.createFile(root.resolve("sub/sample-" + i));
        FileService worker = worker(directory());
        long listing = DirectoryPage.in(worker.call(at(new FileOperation.ListPage(0), "sub")))
                .listing();

        assertThat(worker.call(FileCall.of(new FileOperation.Create(READ_WRITE, 0), FileCall.Target.ofHandle(listing))
                                .named(".token"))
                        .errno())
                .isEqualTo(Errno.EBADF);
        assertThat(worker.call(at(new FileOperation.ListPage(listing), "data")).errno())
                .isEqualTo(Errno.EBADF);
    }

    @Test
    void theJobsOwnHiddenFilesAreItsToUse() throws Exception {
        TestFiles directory = directory();
        letATickPass();
        assertThat(worker(directory)
                        .call(at(new FileOperation.Rename(0, 0), "")
                                .named("plain")
                                .to("sub", ".plain"))
                        .errno())
                .isZero();
        assertThat(read(worker(directory), "sub/.plain")).isEqualTo("open");
        assertThat(read(
                        worker(directory),
                        ShareFixture.write(root.resolve(".lock"), "held")
                                .getFileName()
                                .toString()))
                .isEqualTo("held");
    }

    @Test
    void noFileComesToRunAsTheSubmitterAndNoDescriptorOfTheServerIsAHandle() throws IOException {
        FileService worker = worker(directory());
        FileReply changed =
                worker.call(at(new FileOperation.Change(06755, -1, FileCall.KEEP_TIME, FileCall.KEEP_TIME), "plain"));
        assertThat(changed.status().mode() & 07777).isEqualTo(0755);
        for (long handle : new long[] {0, 1, 2, 3, 4, 1L << 32})
            assertThat(worker.call(FileCall.of(new FileOperation.Close(), FileCall.Target.ofHandle(handle)))
                            .errno())
                    .isEqualTo(Errno.EBADF);
    }

    @Test
    void twoNodesThatMapOnePageKeepEachOthersBytes() throws IOException {
        FileService worker = worker(directory());
        FileCall.Target file = FileCall.Target.ofHandle(
                worker.call(at(new FileOperation.Open(READ_WRITE), "plain")).result());
        for (String beforeAndAfter : List.of("open" + "oPen", "open" + "OpeN"))
            assertThat(worker.call(FileCall.of(new FileOperation.WriteChanges(0), file)
                                    .with(UTF_8.encode(beforeAndAfter)))
                            .result())
                    .isEqualTo(4);
        assertThat(root.resolve("plain")).hasContent("OPeN");
    }

    @Test
    void aMappedPageNeverUndoesWhatTheSubmitterWritesBetweenItsBytes() throws Exception {
        FileService worker = worker(directory());
        FileCall.Target file = FileCall.Target.ofHandle(
                worker.call(at(new FileOperation.Open(READ_WRITE), "plain")).result());
        FileCall ends = FileCall.of(new FileOperation.WriteChanges(0), file).with(UTF_8.encode("open" + "OpeN"));
        FutureTask<Boolean> remote = new FutureTask<>(() -> {
            for (int round = 0; round < 2000; round++) if (worker.call(ends).failed()) return false;
            return true;
        });
        new Thread(remote).start();
        try (RandomAccessFile own = new RandomAccessFile(root.resolve("plain").toFile(), "rw")) {
            for (int value = 0; !remote.isDone(); value = (value + 1) % 256) {
                own.seek(1);
                own.write(value);
                own.seek(1);
                assertThat(own.read()).isEqualTo(value);
            }
        }
        assertThat(remote.get()).isTrue();
    }

    /** The workers race each other, making links and moving directories under each other's paths. */
    @Test
    void randomCallsOfTwoWorkersNeitherReadNorChangeASecret() throws IOException {
        TestFiles directory = directory();
        Stamp key = Stamp.of(temp.resolve("outside/key"));
        Stamp outside = Stamp.of(temp.resolve("outside"));
        List<FileService> workers = List.of(worker(directory), worker(directory));
        List<Integer> successes = mounts.scheduler.map(List.of(0, 1), seed -> {
            try {
                return makeRandomCalls(workers.get(seed), new Random(seed));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        assertThat(successes).allMatch(count -> count > 200);
        assertThat(List.of(Stamp.of(temp.resolve("outside/key")), Stamp.of(temp.resolve("outside"))))
                .containsExactly(key, outside);
        try (Stream<Path> files = Files.walk(root)) {
            assertThat(files.filter(file -> file.toString().matches(".*/(\\.env|\\.git/config|\\.token)")
                                    && Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
                            .filter(file -> SystemFiles.read(file).equals(SECRET)))
                    .hasSize(3);
        }
    }

    private int makeRandomCalls(FileService worker, Random random) throws IOException {
        List<String> names = List.of(
                "",
                "",
                "sub",
                "sub",
                "x",
                "x",
                "out",
                "key",
                "..",
                ".",
                ".env",
                ".git",
                "config",
                ".token",
                "../outside");
        Supplier<String> name = () -> names.get(random.nextInt(names.size()));
        Supplier<String> path = () -> random.nextInt(4) == 0 ? name.get() + "/" + name.get() : name.get();
        List<String> targets = List.of("../outside", temp + "/outside/key", ".env", "sub/.token");
        // The letters of the operations that take a path.
        String codes = "slkavocdyhmut";
        int successes = 0;
        for (int i = 0; i < 15_000; i++) {
            char code = codes.charAt(random.nextInt(codes.length()));
            long first = code == 't' ? 0700 : code == 'd' ? 0755 : random.nextInt(3);
            FileOperation operation = new FileOperation.Encoded(code, first, code == 'c' ? 0644 : 0).decode();
            FileReply reply = worker.call(at(operation, path.get())
                    .named(name.get())
                    .to(path.get(), name.get())
                    .with(UTF_8.encode(targets.get(random.nextInt(targets.size())))));
            if (reply.failed()) continue;
            successes++;
            if (!(operation instanceof FileOperation.Open || operation instanceof FileOperation.Create)) continue;
            FileCall.Target handle = FileCall.Target.ofHandle(reply.result());
            assertThat(UTF_8.decode(worker.call(FileCall.of(new FileOperation.Read(0, 100), handle))
                                    .data())
                            .toString())
                    .doesNotContain(SECRET);
            var unused = worker.call(
                    FileCall.of(new FileOperation.Write(0, 0), handle).with(UTF_8.encode("changed")));
            unused = worker.call(FileCall.of(new FileOperation.Close(), handle));
        }
        return successes;
    }
}
