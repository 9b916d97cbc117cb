package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.host.DiskUse;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;

/** What a rank's system calls cost on a long link, and that the savings never show it anything stale. */
@Timeout(60)
class RoundTripsTest {
    private static final Duration DELAY = Duration.ofMillis(3);

    @TempDir
    Path temp;

    private final List<FileOperation> calls = new CopyOnWriteArrayList<>();
    private TestMounts mounts;
    private TestRank remote;
    private TestRank local;

    @BeforeEach
    void mount() throws IOException {
        Path own = Files.createDirectory(temp.resolve("own"));
        ShareFixture.write(own.resolve("a/b/c/file"), "first");
        mounts = new TestMounts(temp);
        TestFiles served = TestFiles.live(own);
        FrameStream server =
                mounts.connect(frames -> served.serve(frames, mounts)).frames();
        remote = mounts.rankOn(
                mounts.live(own, worker -> relay(worker, server), Set.of(), (method, arguments) -> false));
        local = mounts.rankIn(own);
        remote.does("os.stat('a/b/c')");
    }

    private void relay(FrameStream worker, FrameStream server) throws IOException {
        mounts.scheduler.run(() -> {
            try {
                for (Frame reply = server.read(); ; reply = server.read()) worker.write(reply.kind(), reply.payload());
            } catch (IOException e) {
                // The test is over.
            }
        });
        ReusedFrame frame = FileCall.newFrame();
        while (true) {
            FileCall call = FileCall.read(worker, frame);
            // Nobody waits for these.
            if (!(call.operation() instanceof FileOperation.Close || call.operation() instanceof FileOperation.Caller))
                calls.add(call.operation());
            LockSupport.parkNanos(DELAY.toNanos());
            call.writeTo(server);
        }
    }

    @AfterEach
    void unmount() {
        mounts.close();
    }

    /** A busy machine may keep the worker from seeing what a call is for, so this takes the best of a few. */
    private int roundTripsOf(String code) throws IOException {
        int least = Integer.MAX_VALUE;
        for (int i = 0; i < 8; i++) {
            calls.clear();
            remote.does(code.replace("#", "" + i));
            least = Math.min(least, calls.size());
        }
        return least;
    }

    @Test
    void aCallCostsTheSameAtAnyDepth() throws IOException {
        assertThat(roundTripsOf("os.stat('a/b/c/file')")).isEqualTo(1);
        assertThat(roundTripsOf("assert not os.path.exists('a/b/c/none')")).isEqualTo(1);
        assertThat(roundTripsOf("with open('a/b/c/new#', 'w') as file: file.write('x' * 1000)"))
                .isEqualTo(2);
        assertThat(roundTripsOf("with open('a/b/c/new#') as file: assert file.read() == 'x' * 1000"))
                .isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "os.rename('a', 'old'); os.makedirs('a/b/c'); open('a/b/c/file', 'w').write('second')",
                "os.rename('a/b', 'old'); os.symlink('../other', 'a/b'); os.makedirs('other/c'); open('other/c/file', 'w').write('second')",
                "os.rename('a/b', 'old'); open('a/b', 'w').close()",
                "os.rename('a', 'old')",
                "os.remove('a/b/c/file'); os.mkdir('a/b/c/file')",
                "os.rename('a/b/c/file', 'elsewhere'); os.symlink('../../../elsewhere', 'a/b/c/file')",
                "os.remove('a/b/c/file'); os.symlink('missing', 'a/b/c/file')"
            })
    void aPathThatAnotherHasChangedLeadsWhereItDoesThere(String change) throws IOException {
        for (String use : List.of(
                "said = open('a/b/c/file').read()",
                "said = os.stat('a/b/c/file').st_ino",
                "said = os.write(os.open('a/b/c/file', os.O_WRONLY | os.O_CREAT), b'')",
                "said = os.write(os.open('a/b/c/new', os.O_WRONLY | os.O_CREAT | os.O_EXCL), b''); os.remove('a/b/c/new')",
                "os.mkdir('a/b/c/new'); os.rmdir('a/b/c/new')",
                "os.symlink('x', 'a/b/c/new'); os.remove('a/b/c/new')",
                "os.rename('a/b/c/file', 'a/b/c/new'); os.rename('a/b/c/new', 'a/b/c/file')",
                "os.rename('a/b/c/file', 'new'); os.rename('new', 'a/b/c/file')",
                "os.rmdir('a/b/c/none')",
                "os.remove('a/b/c/none')",
                "said = os.access('a/b/c/file', os.R_OK)",
                "said = os.readlink('a/b/c/file')",
                "os.chmod('a/b/c/file', 0o755)",
                "os.utime('a/b/c/file')",
                "said = os.listdir('a/b/c')",
                "back = os.getcwd(); os.chdir('a/b/c'); said = os.listdir(); os.chdir(back)",
                "said = subprocess.run(['a/b/c/file'])",
                "said = os.path.exists('a/b/c/.hidden')",
                "said = os.path.isdir('a/b')",
                "said = os.write(os.open('a/b', os.O_WRONLY), b'')",
                "said = os.path.realpath('a/b/c/file').split('/own/')[1]")) {
            local.does("subprocess.run('rm -rf *; mkdir -p a/b/c; printf first >a/b/c/file', shell=True, check=True)");
            remote.does("os.stat('a/b/c/file'); open('a/b/c/file').close()");
            local.does(change);

            assertThat(remote.tries(use)).as(use).isEqualTo(local.tries(use));
        }
    }

    @Test
    void weighingARanksDeletedFilesAsksNothingOfTheAgentsOwnMount() throws IOException {
        remote.does("fd = os.open('a/b/c/file', os.O_RDWR); os.remove('a/b/c/file')");
        calls.clear();

        DiskUse.ofUnlinked(
                ProcessHandle.current().descendants().map(ProcessHandle::pid).toList(), temp);

        assertThat(calls).isEmpty();
    }

    @Test
    void theFirstBytesAreNotUsedOnceAnotherHasWritten() throws IOException {
        remote.does("fd = os.open('a/b/c/file', os.O_RDONLY)");

        local.does("with open('a/b/c/file', 'w') as file: file.write('the second')");

        assertThat(remote.tries("said = (os.fstat(fd).st_size, os.read(fd, 99))"))
                .isEqualTo("(10, b'the second')");
    }

    @Test
    void aDirectorysStatusIsAskedForAgainAfterAnyOtherCall() throws IOException {
        String links = "said = os.stat('a').st_nlink";
        remote.does("[os.stat('a') for _ in range(5)]");
        local.does("os.mkdir('a/new'); open('ready', 'w').close()");

        assertThat(remote.tries("os.stat('ready'); " + links)).isEqualTo(local.tries(links));
    }
}
