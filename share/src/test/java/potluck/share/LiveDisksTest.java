package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.host.SystemFiles;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.files.Errno;
import potluck.share.fuse.FuseAnswer;

/** A live directory on other file systems than a plain disk, and over a link that stalls. */
@Timeout(120)
class LiveDisksTest {
    private static final String BREAK_TIME = "/proc/sys/fs/lease-break-time";

    @TempDir
    Path temp;

    private final Semaphore link = new Semaphore(1);
    private TestMounts mounts;
    private Path own;

    @BeforeEach
    void begin() throws IOException {
        own = Files.createDirectory(temp.resolve("own"));
        mounts = new TestMounts(temp);
    }

    @AfterEach
    void unmount() {
        mounts.close();
    }

    private static TestFiles served(Path directory) throws IOException {
        return TestFiles.live(directory);
    }

    /** A mount of {@code directory}, which is served from inside the namespaces of that process. */
    private Path onDiskOf(long holder, Path directory) throws IOException {
        boolean hasOwnUser = !Files.isSameFile(Path.of("/proc/" + holder + "/ns/user"), Path.of("/proc/self/ns/user"));
        Path program = Files.writeString(
                temp.resolve("native"),
                "#!/bin/sh\nexec nsenter --preserve-credentials -m %s --wd=. -t %d %s \"$@\"\n"
                        .formatted(hasOwnUser ? "-U" : "", holder, TestMounts.NATIVE));
        Files.setAttribute(program, "unix:mode", 0755);
        TestFiles files = new TestFiles(directory, temp.resolve("state"), List.of());
        return mounts.live(
                        directory,
                        frames -> files.serve(frames, program, mounts),
                        Set.of(),
                        (method, arguments) -> false)
                .root();
    }

    @Test
    void aListingOnOverlayfsSkipsNoFileWhileFilesAreDeleted() throws IOException {
        for (String name : Set.of("upper", "work", "merged")) Files.createDirectory(temp.resolve(name));
        // A directory that is in both layers counts its entries anew at each open.
        Files.createDirectory(own.resolve("samples"));
        Path upper = Files.createDirectory(temp.resolve("upper/samples"));
        for (int i = 0; i < 2000; i++) Files.createFile(upper.resolve("sample-" + i));
        Process holder = new ProcessBuilder(
                        "unshare",
                        "-rm",
                        "sh",
                        "-c",
                        "mount -t overlay -o lowerdir=own,upperdir=upper,workdir=work,userxattr overlay merged"
                                + " && echo up && read end; umount -l merged; chmod -R u+rwx work")
                .directory(temp.toFile())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(holder.inputReader().readLine()).isEqualTo("up");

            int seen = 0;
            try (DirectoryStream<Path> files = Files.newDirectoryStream(
                    onDiskOf(holder.pid(), temp.resolve("merged")).resolve("samples"))) {
                for (Path file : files) {
                    Files.delete(file);
                    seen++;
                }
            }
            assertThat(seen).isEqualTo(2000);
        } finally {
            holder.getOutputStream().close();
            holder.onExit().join();
        }
    }

    @Test
    void aListingThatIsGivenUpLeavesNothingOpen() throws IOException {
        Path large = Files.createDirectory(own.resolve("large"));
        for (int i = 0; i < 2000; i++) Files.createFile(large.resolve("sample-" + i));
        try (DirectoryStream<Path> files = Files.newDirectoryStream(
                mounts.live(served(own), Set.of()).root().resolve("large"))) {
            assertThat(files.iterator().hasNext()).isTrue();
            assertThat(isOpenInAServer(large)).isTrue();
        }
        await().until(() -> !isOpenInAServer(large));
    }

    private static boolean isOpenInAServer(Path directory) {
        return ProcessHandle.current()
                .children()
                .flatMap(child -> SystemFiles.list(Path.of("/proc/" + child.pid() + "/fd")).stream())
                .anyMatch(descriptor -> {
                    try {
                        return Files.isSameFile(descriptor, directory);
                    } catch (IOException e) {
                        return false;
                    }
                });
    }

    /** Like sshfs, it is FUSE, and learns only at close that its server has refused the bytes. */
    @Test
    void anErrorAtCloseOnANetworkFileSystemIsSeen() throws IOException {
        TestMounts.Live remoteDisk =
                mounts.live(own, frames -> served(own).serve(frames, mounts), Set.of(), (method, arguments) -> {
                    if (method.equals("flush")) ((FuseAnswer) arguments[arguments.length - 1]).fail(Errno.EDQUOT);
                    return method.equals("flush");
                });
        Path result = onDiskOf(remoteDisk.holder(), remoteDisk.point()).resolve("result");

        assertThatIOException().isThrownBy(() -> Files.writeString(result, "42"));
        assertThat(mounts.failures).first().asString().contains("result");
    }

    /** A server that believes that the kernel breaks a lease after 2 s, unless the whole time is to be waited. */
    private Path nativeProgram() throws IOException {
        if (Boolean.getBoolean("potluck.full")) return TestMounts.NATIVE;
        Path seconds = Files.writeString(temp.resolve("seconds"), "2\n");
        Path script = Files.writeString(
                temp.resolve("native"),
                "#!/bin/sh\nexec unshare -rm sh -c 'mount --bind %s %s && exec %s files $0' $2\n"
                        .formatted(seconds, BREAK_TIME, TestMounts.NATIVE));
        return Files.setAttribute(script, "unix:mode", 0755);
    }

    private static Duration breakTime() {
        return Duration.ofSeconds(Boolean.getBoolean("potluck.full") ? SystemFiles.number(Path.of(BREAK_TIME), 45) : 2);
    }

    /** Nothing passes either way while the test holds {@link #link}. */
    private TestRank rankBehindTheLink() throws IOException {
        Path program = nativeProgram();
        FrameStream server = mounts.connect(frames -> served(own).serve(frames, program, mounts))
                .frames();
        return mounts.rankOn(mounts.live(
                own,
                worker -> {
                    mounts.scheduler.run(() -> pass(server, worker));
                    pass(worker, server);
                },
                Set.of(),
                (method, arguments) -> false));
    }

    private void pass(FrameStream from, FrameStream to) throws IOException {
        while (true) {
            Frame frame = from.read();
            link.acquireUninterruptibly();
            link.release();
            to.write(frame.kind(), frame.payload());
        }
    }

    private static final String STREAM =
            "fd = os.open('file', os.O_RDWR | os.O_CREAT); [os.pwrite(fd, b'old', 0) for _ in range(200)]";

    /** Asks the kernel to break the lease, without waiting for that. */
    private static final String KNOCK = "os.open('file', os.O_WRONLY | os.O_NONBLOCK)";

    @Test
    void aWriteThatAnOutageHeldBackUntilItsLeaseWasBrokenStopsTheJob() throws Exception {
        TestRank local = mounts.rankIn(own);
        local.does("");
        TestRank remote = rankBehindTheLink();
        remote.does(STREAM + "; os.fsync(fd)");
        link.acquire();
        remote.does("os.pwrite(fd, b'LATE', 0)");
        assertThat(local.tries(KNOCK)).startsWith("BlockingIOError");
        Thread.sleep(breakTime().plusMillis(200).toMillis());
        link.release();

        assertThat(remote.tries("os.close(fd)")).startsWith("OSError");
        assertThat(mounts.failures).first().asString().contains("file");
        assertThat(own.resolve("file")).hasContent("old");
    }

    @Test
    void anOutageLosesNoWriteIfNobodyElseWantedTheFile() throws Exception {
        TestRank remote = rankBehindTheLink();
        remote.does(STREAM + "; os.fsync(fd)");
        link.acquire();
        remote.does("os.pwrite(fd, b'LATE', 0)");
        Thread.sleep(2200);
        link.release();

        remote.does("os.close(fd)");
        assertThat(mounts.failures).isEmpty();
        assertThat(own.resolve("file")).hasContent("LATE");
    }

    @Test
    void whatWasReadAheadIsNotUsedOnceTheLeaseMayBeBroken() throws Exception {
        Files.write(own.resolve("file"), new byte[1 << 20]);
        TestRank remote = rankBehindTheLink();
        remote.does("fd = os.open('file', os.O_RDONLY); [os.read(fd, 1) for _ in range(200)]");
        link.acquire();
        mounts.scheduler.after(breakTime(), link::release);

        // It reads too often for its lease to be idle.
        assertThat(remote.tries(
                        "said = False\nfor _ in range(%d): time.sleep(0.05); t = time.time(); os.read(fd, 1); said |= time.time() - t > 0.5"
                                .formatted(breakTime().toMillis() / 100)))
                .as("whether it waited for the link")
                .isEqualTo("True");
    }
}
