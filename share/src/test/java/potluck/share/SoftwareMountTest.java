package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.platform.Resources;
import potluck.platform.host.SystemFiles;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.files.PieceProtocol;
import potluck.share.content.Content;
import potluck.share.content.Stamp;
import potluck.share.content.Timeouts;
import potluck.share.pieces.PieceCache;
import potluck.share.pieces.PieceServer;
import potluck.share.pieces.Source;
import potluck.share.serving.NativeFiles;
import potluck.share.serving.PieceHashes;
import potluck.share.serving.ServedSoftware;
import potluck.share.serving.ShownFiles;
import potluck.share.serving.SoftwareService;
import potluck.share.serving.SoftwareTrees;
import potluck.share.software.SoftwareFileSystem;
import potluck.share.software.SoftwareSources;

/** A job's software, as workers see it through the real kernel. */
@Timeout(60)
class SoftwareMountTest {
    private static final String KEY = "key";

    @TempDir
    Path temp;

    private final PieceHashes hashes = new PieceHashes();
    private final AtomicInteger roundTrips = new AtomicInteger();
    private Duration roundTrip = Duration.ZERO;
    private final AtomicInteger piecesSent = new AtomicInteger();
    private final List<String> troubles = new CopyOnWriteArrayList<>();
    private ShownFiles seen = new ShownFiles();
    private final Resources resources = new Resources();
    private TestMounts mounts;
    private TestNode submitter;
    private Path env;
    private SoftwareTrees trees;

    @BeforeEach
    void install() throws IOException {
        mounts = new TestMounts(temp);
        submitter = node("submitter");
        env = temp.toRealPath().resolve("home/env");
        ShareFixture.writeRandom(env.resolve("lib/big.so"), 3 * Content.PIECE_BYTES + 17, 1);
        for (String name : List.of(
                "lib/.libs/inner", "lib/unused", "empty", ".git/config", "state/key", "lib/case/.env", "../diary"))
            ShareFixture.write(env.resolve(name), name.equals("empty") ? "" : name);
        Files.createSymbolicLink(env.resolve("lib64"), Path.of("lib"));
        trees = new SoftwareTrees(
                List.of(Path.of("/etc")), List.of(env), List.of(env.resolve("state")), env.resolve("lib/case"));
    }

    @AfterEach
    void close() {
        resources.close();
        mounts.close();
    }

    private TestNode node(String name) {
        return new TestNode(temp.resolve(name), 1L << 30, null, Timeouts.DEFAULT);
    }

    /** Begins a new job, and gives the service for its listings and hashes. */
    private FileService newJob() throws IOException {
        ShownFiles ofJob = new ShownFiles();
        seen = ofJob;
        ServedSoftware pieces = resources.add(new ServedSoftware(
                () -> NativeFiles.start(mounts.newPlace(), Path.of("/")),
                disk -> new SoftwareService(disk, trees, hashes, ofJob)));
        // This starts its process now. One that this JVM started while reading a mount would close that file, and so
        // wait
        // for the mount, which waits for the piece.
        var unused = pieces.piece("etc/passwd", 0);
        submitter.share.offerSoftware(KEY, (path, index) -> {
            piecesSent.incrementAndGet();
            return pieces.piece(path, index);
        });
        return FileService.over(mounts.connect(pieces::serve).frames());
    }

    private SoftwareFileSystem worker(String name, @Nullable Source peer, Set<String> mountPaths) throws IOException {
        return worker(node(name), peer == null ? List.of(submitter) : List.of(peer, submitter), mountPaths);
    }

    private SoftwareFileSystem worker(TestNode node, List<Source> sources, Set<String> mountPaths) throws IOException {
        PieceCache pieces = resources.add(node.share.softwarePieces(KEY, sources));
        return new SoftwareFileSystem(
                new SoftwareSources(farAway(newJob()), pieces, troubles::add),
                mounts.scheduler,
                mountPaths,
                Map.of("etc/hosts", "/own"),
                LastingMap.none());
    }

    private FileService farAway(FileService service) {
        return new FileService() {
            @Override
            public FileReply call(FileCall call) throws IOException {
                return callAll(List.of(call)).get(0);
            }

            @Override
            public List<FileReply> callAll(List<FileCall> calls) throws IOException {
                roundTrips.incrementAndGet();
                LockSupport.parkNanos(roundTrip.toNanos());
                return service.callAll(calls);
            }
        };
    }

    @Test
    void onALongLinkAPackageComesInAFewRoundTrips() throws IOException {
        roundTrip = Duration.ofMillis(10);
        List<Path> modules = new ArrayList<>();
        for (String part : List.of("pkg", "pkg/a", "pkg/b", "pkg/b/c", "pkg/tests")) {
            Path cache = Files.createDirectories(env.resolve(part + "/__pycache__"));
            Files.writeString(cache.resolveSibling("__init__.py"), part);
            for (int i = 0; i < 20; i++) modules.add(Files.writeString(cache.resolve(i + ".pyc"), part + i));
        }
        List<Path> interpreter = new ArrayList<>();
        for (int i = 0; i < 8; i++) interpreter.add(Files.writeString(env.resolve("lib/part" + i), "part"));
        Path root = mounts.mount(worker("birch", null, Set.of())).root();
        // As Python's own start does, this shows how long the link is.
        for (Path part : interpreter)
            assertThat(Path.of(root + part.toString())).hasContent("part");
        assertThat(Path.of(root + env.toString())).isDirectoryContaining("glob:**/pkg");
        roundTrips.set(0);
        for (Path module : modules.subList(0, 80))
            assertThat(Path.of(root + module.toString())).hasSameBinaryContentAs(module);
        assertThat(roundTrips.get()).isLessThan(10);
        assertThat(piecesSent.get()).as("none of its tests").isLessThan(90);
    }

    private TestNode offering(String name, PieceServer.Software software) {
        TestNode node = node(name);
        node.share.offerSoftware(KEY, software);
        return node;
    }

    /** Whether that node sends the whole of a small file to whoever asks with {@code key}. */
    private static boolean sends(TestNode node, String key, Path file) throws IOException {
        ByteArrayOutputStream batch = new ByteArrayOutputStream();
        var request = new PieceProtocol.Request(file.toString(), 0, (int) Files.size(file));
        PieceProtocol.write(new DataOutputStream(batch), new PieceProtocol.Batch(key, List.of(request)));
        ByteArrayOutputStream answer = new ByteArrayOutputStream();
        node.share.serve(new ByteArrayInputStream(batch.toByteArray()), answer);
        return answer.size() > 1;
    }

    private Path envOn(SoftwareFileSystem worker) throws IOException {
        return Path.of(mounts.mount(worker).root().toString() + env);
    }

    private static Stream<String> namesIn(Path directory) {
        return SystemFiles.list(directory).stream()
                .map(path -> path.getFileName().toString());
    }

    @Test
    void onlyTheTreesAndThePublicSystemAreShownAndNothingCanBeWritten() throws IOException {
        Path root = mounts.mount(worker("ash", null, Set.of())).root();
        Path shown = Path.of(root.toString() + env);
        assertThat(namesIn(shown.resolve(".."))).containsExactly("env");
        assertThat(namesIn(shown)).containsExactly("empty", "lib", "lib64");
        assertThat(shown.resolve("lib64/.libs/inner")).hasContent("lib/.libs/inner");
        assertThat(shown.resolve("empty")).isEmptyFile();
        assertThat(root.resolve("etc/passwd")).hasSameBinaryContentAs(Path.of("/etc/passwd"));
        assertThat(Path.of("/etc/shadow")).exists();
        assertThat(root.resolve("etc/shadow")).doesNotExist();
        assertThat(Files.readSymbolicLink(root.resolve("etc/hosts"))).hasToString("/own");
        assertThatIOException()
                .isThrownBy(() -> Files.writeString(shown.resolve("new"), ""))
                .withMessageContaining("Read-only");
    }

    @Test
    void noCallGetsAPieceOfWhatIsNotShown() throws IOException {
        TestNode peer = offering("peer", worker("ash", null, Set.of()));
        FileService service = newJob();
        for (String name : List.of(
                "lib/unused", "../diary", ".git/config", "state/key", "lib/case/.env", "lib64/unused", "/etc/shadow")) {
            Path file = env.resolve(name).normalize();
            Stamp stamp = Stamp.of(file);
            FileCall call = FileCall.of(
                            new FileOperation.Hash(0, stamp.size(), stamp.modifiedNanos()),
                            FileCall.Target.ofPath(
                                    String.valueOf(file.getParent()).substring(1), 0))
                    .named(file.getFileName().toString());
            assertThat(service.call(call).failed()).as(name).isEqualTo(!name.equals("lib/unused"));
            for (TestNode node : List.of(submitter, peer)) {
                assertThat(sends(node, KEY, file)).as(name).isEqualTo(name.equals("lib/unused"));
                assertThat(sends(node, KEY, Path.of(env + "/../../../../../../../../.." + file)))
                        .as(name)
                        .isFalse();
                assertThat(sends(node, "another job's", file)).as(name).isFalse();
            }
        }
    }

    @Test
    void aPieceLeavesTheSubmitterOnceForAllWorkersAndLaterJobs() throws IOException {
        SoftwareFileSystem ash = worker("ash", null, Set.of());
        for (SoftwareFileSystem each : List.of(worker("birch", offering("peer", ash), Set.of()), ash))
            assertThat(envOn(each).resolve("lib/big.so")).hasSameBinaryContentAs(env.resolve("lib/big.so"));
        assertThat(envOn(worker("birch", null, Set.of())).resolve("lib/big.so"))
                .hasSameBinaryContentAs(env.resolve("lib/big.so"));
        assertThat(piecesSent).hasValue(4);
    }

    @Test
    void workersThatListALargeDirectorySideBySideEachGetAllOfIt() throws IOException {
        Path large = Files.createDirectory(env.resolve("large"));
        for (int i = 0; i < 4000; i++) Files.createFile(large.resolve("x".repeat(200) + i));
        FileService service = newJob();
        FileCall.Target target = FileCall.Target.ofPath(large.toString().substring(1), 0);
        List<Set<String>> names = List.of(new HashSet<>(), new HashSet<>());

        DirectoryPage page = new DirectoryPage(List.of(), true, 0);
        int pages = 0;
        for (; page.more(); pages++) {
            FileCall next = FileCall.of(new FileOperation.ListPage(page.listing()), target);
            for (Set<String> ofWorker : names) {
                page = DirectoryPage.in(service.call(next));
                page.entries().forEach(entry -> ofWorker.add(entry.name()));
            }
        }

        assertThat(pages).isGreaterThan(1);
        assertThat(names).allSatisfy(ofWorker -> assertThat(ofWorker).hasSize(4000));
    }

    @Test
    void aWorkerConnectsToAPeerOnlyWhenItNeedsMoreThanAFewBytes() throws IOException {
        AtomicInteger asked = new AtomicInteger();
        SoftwareFileSystem ash = worker("ash", null, Set.of());
        TestNode peer = offering("peer", (path, index) -> {
            asked.incrementAndGet();
            return ash.piece(path, index);
        });
        peer.needsConnecting = true;
        Path mounted = envOn(worker("birch", peer, Set.of()));

        assertThat(mounted.resolve("lib/unused")).hasContent("lib/unused");
        assertThat(asked).hasValue(0);
        assertThat(mounted.resolve("lib/big.so")).hasSameBinaryContentAs(env.resolve("lib/big.so"));
        assertThat(asked.get()).isGreaterThanOrEqualTo(3);
    }

    @Test
    void aPeerThatLiesOrFailsIsPassedOver() throws IOException {
        TestNode liar = offering("liar", (path, index) -> ByteBuffer.allocate(Content.PIECE_BYTES));
        TestNode gone = offering("gone", (path, index) -> {
            throw new EOFException();
        });
        assertThat(envOn(worker("ash", liar, Set.of())).resolve("lib/big.so"))
                .hasSameBinaryContentAs(env.resolve("lib/big.so"));
        assertThat(envOn(worker("birch", gone, Set.of())).resolve("lib/big.so"))
                .hasSameBinaryContentAs(env.resolve("lib/big.so"));
    }

    @Test
    void aSilentPeerIsAskedOnceAndASilentSubmitterIsWaitedFor() throws IOException {
        TestNode silent = offering("silent", (path, index) -> ByteBuffer.allocate(Content.PIECE_BYTES));
        silent.uplink = ShareFixture.tapped((sent, block) -> Thread.sleep(60_000));
        submitter.uplink = ShareFixture.tapped((sent, block) -> {
            if (sent == 0) Thread.sleep(TestNode.BRIEF.stalledSource().toMillis() + 200);
        });
        TestNode neighbour = node("neighbour");
        TestNode hasty = new TestNode(temp.resolve("ash"), 1L << 30, null, TestNode.BRIEF);

        assertThat(envOn(worker(hasty, List.of(neighbour, silent, submitter), Set.of()))
                        .resolve("lib/big.so"))
                .hasSameBinaryContentAs(env.resolve("lib/big.so"));
        assertThat(neighbour.connections).as("software comes down the tree").hasValue(0);
        assertThat(silent.connections).hasValue(1);
        assertThat(submitter.connections).hasValue(1);
    }

    @Test
    void aFileThatChangesDuringTheJobIsAnErrorAndTheNextJobSeesTheNewOne() throws IOException {
        Path shown = envOn(worker("ash", null, Set.of())).resolve("lib/unused");
        assertThat(shown).exists();
        Files.writeString(env.resolve("lib/unused"), "upgraded");
        assertThatIOException().isThrownBy(() -> Files.readString(shown));
        assertThat(troubles).isNotEmpty().allMatch(line -> line.contains("lib/unused") && line.contains("changed"));
        assertThat(envOn(worker("ash", null, Set.of())).resolve("lib/unused")).hasContent("upgraded");
    }

    @Test
    void hiddenNamesAreShownAtNoDepthUnlessAPackageNeedsThem() throws IOException {
        List<String> secret = List.of(
                "deploy/.env",
                "sibling/.git/config",
                "thesis/.Renviron",
                "a/b/.notes",
                "lib/site-packages/mine/.env",
                "lib/.libs/.token");
        List<String> needed = List.of(
                "lib/site-packages/numpy/.libs/libopenblas.so",
                "lib/site-packages/numpy/f2py/.f2py_f2cmap",
                "lib/node_modules/.pnpm/a/index.js",
                "bin/.tool-wrapped",
                "tables/grid.zarr/.zarray");
        for (String name : Stream.concat(secret.stream(), needed.stream()).toList())
            ShareFixture.write(env.resolve(name), name);

        Path shown = envOn(worker("ash", null, Set.of()));

        assertThat(secret).noneMatch(name -> Files.exists(shown.resolve(name)));
        assertThat(needed).allSatisfy(name -> assertThat(shown.resolve(name)).hasContent(name));
    }

    /** As /opt is, with an application in it. */
    private void makeItAPartOfTheSystem() throws IOException {
        for (Path above = env;
                above.startsWith(temp.toRealPath());
                above = above.resolve("..").normalize()) Files.setAttribute(above, "unix:mode", 0755);
        trees = new SoftwareTrees(List.of(env), List.of(), List.of(), temp.resolve("elsewhere"));
    }

    @Test
    void theSystemShowsItsHiddenPartsButNoStoreOfSecrets() throws IOException {
        ShareFixture.write(env.resolve("bin/.settings.sh"), "needed");
        makeItAPartOfTheSystem();
        Path shown = envOn(worker("ash", null, Set.of()));
        assertThat(shown.resolve("bin/.settings.sh")).hasContent("needed");
        assertThat(Stream.of("lib/case/.env", ".git/config")).noneMatch(name -> Files.exists(shown.resolve(name)));
    }

    private static void rewriteKeepingSizeAndTime(Path file) throws IOException {
        FileTime time = Files.getLastModifiedTime(file);
        Files.writeString(file, Files.readString(file).toUpperCase(Locale.ROOT));
        Files.setLastModifiedTime(file, time);
    }

    /** A change within one tick of the file system's clock could not be told from the one before it. */
    private static void letFilesSettle() throws InterruptedException {
        Thread.sleep(50);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void mountsAreNotUsedAgainOnceAProgramIsReplacedInPlace(boolean inSystem, boolean keepsTime) throws Exception {
        if (inSystem) makeItAPartOfTheSystem();
        letFilesSettle();
        Path program = env.resolve("lib/unused");
        // The second worker finds it in its cache, and never asks for it.
        for (int job = 0; job < 2; job++)
            assertThat(envOn(worker("ash", null, Set.of())).resolve("lib/unused"))
                    .hasContent("lib/unused");
        assertThat(seen.areUnchanged()).isTrue();

        if (keepsTime) rewriteKeepingSizeAndTime(program);
        else Files.writeString(program, "a newer version");

        assertThat(seen.areUnchanged()).isFalse();
        assertThat(envOn(worker("ash", null, Set.of())).resolve("lib/unused")).hasSameBinaryContentAs(program);
    }

    @Test
    void aFileReplacedWithItsSizeAndTimeDuringAStepIsAnErrorButOneThatGetsAnotherLinkIsNot() throws Exception {
        letFilesSettle();
        Path shown = envOn(worker("ash", null, Set.of())).resolve("lib");
        assertThat(shown.resolve("unused")).exists();
        rewriteKeepingSizeAndTime(env.resolve("lib/unused"));
        Files.createLink(temp.resolve("in-another-environment"), env.resolve("lib/big.so"));

        assertThat(shown.resolve("big.so")).hasSameBinaryContentAs(env.resolve("lib/big.so"));
        assertThatIOException().isThrownBy(() -> Files.readString(shown.resolve("unused")));
    }

    @Test
    void compiledPythonThatIsRenewedMeanwhileDoesNotFailTheJob() throws IOException {
        ShareFixture.write(env.resolve("lib/__pycache__/a.pyc"), "old");
        Path shown = envOn(worker("ash", null, Set.of())).resolve("lib/__pycache__/a.pyc");
        assertThat(shown).exists();
        Files.writeString(env.resolve("lib/__pycache__/a.pyc"), "newer");
        assertThatIOException().isThrownBy(() -> Files.readString(shown));
        assertThat(troubles).isEmpty();
    }

    @Test
    void whatTheSandboxMountsIsNeverALink() throws IOException {
        Path shown = envOn(worker("ash", null, Set.of(env.toString().substring(1) + "/lib64/deep")));
        assertThat(Files.isDirectory(shown.resolve("lib64"), LinkOption.NOFOLLOW_LINKS))
                .isTrue();
        assertThat(namesIn(shown.resolve("lib64"))).containsExactly("deep");
    }
}
