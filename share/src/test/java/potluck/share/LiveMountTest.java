package potluck.share;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.linesOf;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;

/** Two workers and the submitter in one directory, through the real kernel. */
@Timeout(120)
class LiveMountTest {
    private static final List<String> NAMES = List.of("a", "b", "ü ö", ".made");

    @TempDir
    Path temp;

    private TestMounts mounts;
    private TestFiles served;
    private Path own;
    private TestMounts.Live ash;
    private TestMounts.Live birch;

    @BeforeEach
    void mount() throws IOException {
        own = Files.createDirectory(temp.resolve("own"));
        mounts = new TestMounts(temp);
        served = TestFiles.live(own);
        ash = mounts.live(served, Set.of());
        birch = mounts.live(served, Set.of());
    }

    @AfterEach
    void unmount() {
        mounts.close();
    }

    private interface Operation {
        Object on(Path root) throws IOException;
    }

    private static String outcome(Operation operation, Path root) {
        try {
            return String.valueOf(operation.on(root)).replace(root.toString(), "");
        } catch (IOException e) {
            return e.getClass().getSimpleName() + " "
                    + String.valueOf(e.getMessage()).replace(root.toString(), "");
        }
    }

    private static String anyPath(Random random) {
        return IntStream.range(0, 1 + random.nextInt(5) / 2)
                .mapToObj(i -> NAMES.get(random.nextInt(NAMES.size())))
                .collect(Collectors.joining("/"));
    }

    private static byte[] anyBytes(Random random) {
        byte[] bytes = new byte[random.nextInt(random.nextInt(8) == 0 ? 400_000 : 300)];
        random.nextBytes(bytes);
        return bytes;
    }

    private static Operation anyOperation(Random random) {
        String path = anyPath(random);
        String other = anyPath(random);
        byte[] bytes = anyBytes(random);
        int number = random.nextInt(300_000);
        return switch (random.nextInt(14)) {
            case 0 -> root -> Files.write(root.resolve(path), bytes);
            case 1 ->
                root -> Files.write(root.resolve(path), bytes, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            case 2 -> root -> Files.write(root.resolve(path), bytes, StandardOpenOption.CREATE_NEW);
            case 3, 4 -> root -> Files.createDirectory(root.resolve(path));
            case 5, 6 -> root -> Files.deleteIfExists(root.resolve(path));
            case 7 -> root -> Files.move(root.resolve(path), root.resolve(other), StandardCopyOption.ATOMIC_MOVE);
            case 8 -> root -> Files.createSymbolicLink(root.resolve(path), Path.of(other));
            case 9 -> root -> Files.createLink(root.resolve(path), root.resolve(other));
            case 10 -> root -> Files.setAttribute(root.resolve(path), "unix:mode", 0700 | (number & 077));
            case 11 ->
                root -> {
                    try (FileChannel file = FileChannel.open(root.resolve(path), StandardOpenOption.WRITE)) {
                        return file.truncate(number).size();
                    }
                };
            case 12 ->
                root -> Files.getLastModifiedTime(
                        Files.setLastModifiedTime(root.resolve(path), FileTime.fromMillis(number * 1001L)));
            default -> root -> Arrays.hashCode(Files.readAllBytes(root.resolve(path)));
        };
    }

    private static Object describe(Path root) throws IOException {
        List<String> lines = new ArrayList<>();
        for (Path path : SystemFiles.list(root)) {
            lines.add(path + " "
                    + new TreeMap<>(Files.readAttributes(path, "unix:mode,nlink", LinkOption.NOFOLLOW_LINKS)) + " "
                    + (Files.isSymbolicLink(path)
                            ? Files.readSymbolicLink(path)
                            : Files.isDirectory(path)
                                    ? describe(path)
                                    : Files.size(path) + " " + Arrays.hashCode(Files.readAllBytes(path))));
        }
        return lines;
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void randomOperationsFromAnyNodeDoWhatTheyDoOnADisk(long seed) throws IOException {
        Random random = new Random(seed);
        Path disk = Files.createDirectory(temp.resolve("disk"));
        List<Path> nodes = List.of(ash.root(), birch.root(), own);
        for (int step = 0; step < 600; step++) {
            Operation operation = step % 50 == 49 ? LiveMountTest::describe : anyOperation(random);
            assertThat(outcome(operation, nodes.get(random.nextInt(3))))
                    .as("step %d", step)
                    .isEqualTo(outcome(operation, disk));
        }
        assertThat(SystemFiles.list(own)).isNotEmpty();
    }

    private static FileChannel open(Path file) throws IOException {
        return FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
    }

    /** Long runs of reads or writes on one node earn a lease, which the next node's turn must take away. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void whatIsReadAheadOrWrittenBehindIsNeverSeenStale(long seed) throws IOException {
        Random random = new Random(seed);
        List<Path> nodes = List.of(ash.root(), birch.root(), own);
        try (FileChannel disk = open(temp.resolve("disk"));
                FileChannel first = open(ash.root().resolve("file"))) {
            for (int turn = 0; turn < 60; turn++) {
                if (turn % 2 == 0) runOn(first, disk, random);
                else
                    try (FileChannel other = open(nodes.get(random.nextInt(3)).resolve("file"))) {
                        runOn(other, disk, random);
                    }
            }
        }
        assertThat(own.resolve("file")).hasSameBinaryContentAs(temp.resolve("disk"));
    }

    private static void runOn(FileChannel file, FileChannel disk, Random random) throws IOException {
        long at = random.nextInt(500_000);
        boolean writes = random.nextBoolean();
        for (int i = 0; i < 80; i++) {
            if (random.nextInt(30) == 0) writes = !writes;
            byte[] bytes = anyBytes(random);
            if (writes)
                assertThat(file.write(ByteBuffer.wrap(bytes), at)).isEqualTo(disk.write(ByteBuffer.wrap(bytes), at));
            else {
                byte[] expected = bytes.clone();
                assertThat(file.read(ByteBuffer.wrap(bytes), at)).isEqualTo(disk.read(ByteBuffer.wrap(expected), at));
                assertThat(Arrays.mismatch(bytes, expected)).isEqualTo(-1);
            }
            at += bytes.length;
        }
    }

    @Test
    void appendsFromEveryNodeAreAllThere() {
        mounts.scheduler.map(List.of(ash.root(), birch.root(), own), root -> {
            try (OutputStream log =
                    Files.newOutputStream(root.resolve("log"), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                for (int i = 0; i < 1000; i++) log.write((root + " " + i + "\n").getBytes(UTF_8));
                return true;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        assertThat(linesOf(own.resolve("log"))).hasSize(3000).doesNotHaveDuplicates();
    }

    @Test
    void aLockExcludesEveryOtherNodeUntilItsOwnIsGone() throws Exception {
        try (FileChannel here = open(own.resolve("file"));
                FileChannel other = open(birch.root().resolve("file"))) {
            FileChannel holder = open(ash.root().resolve("file"));
            assertThat(holder.tryLock(10, 10, false)).isNotNull();
            assertThat(here.tryLock(19, 5, true)).isNull();
            assertThat(other.tryLock(0, 11, true)).isNull();
            assertThat(here.tryLock(20, 5, false)).isNotNull();
            assertThat(other.tryLock(20, 5, false)).isNull();

            CompletableFuture<FileLock> waiting = mounts.scheduler.call(() -> other.lock(10, 10, false));
            ash.cut().close();
            assertThat(waiting.get().isValid()).isTrue();
            assertThatIOException().isThrownBy(() -> holder.write(ByteBuffer.allocate(1)));
            Quietly.close(holder);
        }
    }

    @Test
    void closingAFileEndsItsLocks() throws IOException {
        try (FileChannel other = open(birch.root().resolve("file"))) {
            try (FileChannel holder = open(ash.root().resolve("file"))) {
                assertThat(holder.tryLock()).isNotNull();
                assertThat(other.tryLock()).isNull();
            }
            assertThat(other.tryLock()).isNotNull();
        }
    }

    @Test
    void anOpenFileOutlivesItsName() throws IOException {
        try (FileChannel file = open(ash.root().resolve("file"))) {
            Files.delete(birch.root().resolve("file"));
            file.write(ByteBuffer.allocate(5));
            assertThat(file.size()).isEqualTo(5);
        }
        assertThat(own).isEmptyDirectory();
    }

    @Test
    void aLargeDirectoryIsListedWholeAndNamesAreAnyBytes() throws IOException {
        for (int i = 0; i < 3000; i++) Files.createFile(own.resolve("sample-" + i));
        Files.createFile(RawPaths.resolve(ash.root(), "caf\udce9\n"));
        assertThat(SystemFiles.list(birch.root()).stream().map(Path::getFileName))
                .hasSize(3001)
                .isEqualTo(SystemFiles.list(own).stream().map(Path::getFileName).toList());
    }

    @Test
    void aWorkerDoesNotKeepEveryNameThatItHasMet() throws IOException {
        for (int i = 0; i < 500; i++) Files.createFile(own.resolve("file" + i));
        for (int i = 0; i < 500; i++) assertThat(ash.root().resolve("file" + i)).exists();
        for (int i = 0; i < 30_000 && mounts.forgotten.get() < 499; i++)
            assertThat(ash.root().resolve("file0")).exists();

        assertThat(mounts.forgotten).hasValueGreaterThanOrEqualTo(499);
        assertThat(ash.root().resolve("file7")).exists();
    }

    @Test
    void aMountPointIsADirectoryWhateverTheSubmitterHasThere() throws IOException {
        Files.createSymbolicLink(own.resolve("envs"), Path.of("/etc"));
        Path root = mounts.live(served, Set.of("envs/ssh")).root();
        for (String path : List.of("envs", "envs/ssh"))
            assertThat(Files.isDirectory(root.resolve(path), LinkOption.NOFOLLOW_LINKS))
                    .isTrue();
        assertThatIOException()
                .isThrownBy(
                        () -> Files.move(root.resolve("envs"), root.resolve("moved"), StandardCopyOption.ATOMIC_MOVE));
    }
}
