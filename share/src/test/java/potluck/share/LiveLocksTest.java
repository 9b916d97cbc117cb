package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks on two workers and on the submitter that coordinate through locks and mappings. A test's next line is their barrier. */
@Timeout(120)
class LiveLocksTest {
    private static final String OPEN = "fd = os.open('file', os.O_RDWR); ";
    private static final String FLOCK = "fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)";
    private static final String OF_PROCESS = "fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)";
    private static final String OF_OPEN_FILE = "fcntl.fcntl(fd, fcntl.F_OFD_SETLK, struct.pack('h62x', fcntl.F_WRLCK))";
    private static final String CLOSE = "; os.close(fd)";
    private static final String MAP = OPEN + "page = mmap.mmap(fd, 0); page[0]";
    private static final String CONNECT = "db = sqlite3.connect('results.db', isolation_level=None, timeout=30); ";
    private static final String INSERT = "db.execute('insert into rows values (1)')";
    private static final String COUNT = "said = db.execute('select count(*) from rows').fetchone()[0]";

    @TempDir
    Path temp;

    private TestMounts mounts;
    private Path own;
    private TestMounts.Live ashMount;
    private TestRank ash;
    private TestRank birch;
    private TestRank local;

    @BeforeEach
    void mount() throws IOException {
        own = Files.createDirectory(temp.resolve("own"));
        Files.write(own.resolve("file"), new byte[8]);
        mounts = new TestMounts(temp);
        TestFiles served = TestFiles.live(own);
        ashMount = slowToHearOfReleases(served);
        ash = mounts.rankOn(ashMount);
        birch = mounts.rankOn(slowToHearOfReleases(served));
        local = mounts.rankIn(own);
    }

    /** The kernel tells of a release after close has returned, so on a real link a rank's message can overtake it. */
    private TestMounts.Live slowToHearOfReleases(TestFiles served) throws IOException {
        return mounts.live(served.directory, frames -> served.serve(frames, mounts), Set.of(), (method, arguments) -> {
            if (method.equals("release")) LockSupport.parkNanos(50_000_000);
            return false;
        });
    }

    @AfterEach
    void unmount() {
        mounts.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {FLOCK, OF_OPEN_FILE, OF_PROCESS})
    void aLockIsGoneWhenCloseReturns(String lock) throws IOException {
        for (int round = 0; round < 3; round++)
            for (TestRank rank : List.of(ash, birch, local)) rank.does(OPEN + lock + CLOSE);
    }

    @Test
    void aLockIsGoneAtCloseWhileAnotherRankOfThatNodeHasTheFileOpen() throws Exception {
        mounts.rankOn(ashMount).does(OPEN);
        ash.does(
                "go, went = os.pipe(), os.pipe()\nif not os.fork(): os.read(go[0], 1); " + OPEN
                        + "os.write(went[1], b'x'); time.sleep(60)\ntime.sleep(0.1); os.write(go[1], b'x'); os.read(went[0], 1)");
        ash.does(OPEN + FLOCK + CLOSE);
        local.does(OPEN + FLOCK);
    }

    @Test
    void aLockIsGoneWhenItsProcessHasEnded() throws IOException {
        ash.does("subprocess.run(['flock', 'file', 'true'], check=True)");
        local.does(OPEN + FLOCK);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "copy = os.dup(fd)|os.close(copy)",
                "child = subprocess.Popen('cat', stdin=subprocess.PIPE, pass_fds=[fd])|child.communicate()",
                "a, b = socket.socketpair(); socket.send_fds(a, [b'x'], [fd])|os.close(socket.recv_fds(b, 1, 1)[1][0])"
            })
    void aLockLastsUntilTheLastCopyOfItsDescriptorIsClosed(String copy, String closeCopy) throws IOException {
        for (String lock : List.of(FLOCK, OF_OPEN_FILE)) {
            ash.does(OPEN + lock + "; " + copy + CLOSE);
            assertThat(local.tries(OPEN + lock)).startsWith("BlockingIOError");
            ash.does(closeCopy);
            local.does(lock + CLOSE);
        }
    }

    @Test
    void aLockLastsWhileItsFileIsMapped() throws IOException {
        // Python's own mmap keeps a descriptor.
        ash.does(OPEN + FLOCK + "; import ctypes; ctypes.CDLL(None).mmap(None, 8, 1, 1, fd, None)" + CLOSE);
        assertThat(local.tries(OPEN + FLOCK)).startsWith("BlockingIOError");
    }

    @Test
    void aProcessThatHoldsALockCanBecomeAnotherProgram() throws IOException {
        ash.does("if not os.fork(): " + OPEN + FLOCK + "; os.execv('/bin/true', ['true'])\nassert os.wait()[1] == 0");
        local.does(OPEN + "fcntl.flock(fd, fcntl.LOCK_EX)");
    }

    @Test
    void aLeaseIsGoneWhenCloseReturns() throws IOException {
        ash.does(OPEN + "[os.write(fd, b'x') for _ in range(200)]" + CLOSE);
        local.does("assert len(os.read(os.open('file', os.O_RDONLY | os.O_NONBLOCK), 999)) == 200");
    }

    @ParameterizedTest
    @ValueSource(strings = {"file", "lock"})
    void aMappedCounterUnderALockIsRight(String locked) throws IOException {
        List<TestRank> ranks = List.of(ash, birch, local);
        for (TestRank rank : ranks) rank.does(MAP + "; guard = open('" + locked + "', 'a')");
        for (int round = 0; round < 20; round++)
            for (TestRank rank : ranks)
                rank.does("fcntl.lockf(guard, fcntl.LOCK_EX); page[0] += 1; fcntl.lockf(guard, fcntl.LOCK_UN)");

        assertThat(Files.readAllBytes(own.resolve("file"))).startsWith(60);
        assertThat(mounts.failures).isEmpty();
    }

    @Test
    void aMappedCounterWithoutALockStopsTheJob() throws IOException {
        for (TestRank rank : List.of(ash, local)) rank.does(MAP + " += 1");
        var unused = ash.tries("page.flush()");
        assertThat(mounts.failures).first().asString().contains("file");
    }

    @Test
    void nodesMayChangeDifferentBytesOfOnePage() throws IOException {
        List<TestRank> ranks = List.of(ash, birch, local);
        for (TestRank rank : ranks) rank.does(MAP);
        for (int value = 1; value <= 2; value++)
            for (int i = 0; i < 3; i++) ranks.get(i).does("page[%d] = %d; page.flush()".formatted(i, value));

        assertThat(Files.readAllBytes(own.resolve("file"))).startsWith(2, 2, 2, 0);
        assertThat(mounts.failures).isEmpty();
    }

    private void makeDatabase() throws IOException {
        local.does(CONNECT + "db.execute('pragma journal_mode=wal'); db.execute('create table rows (n)'); db.close()");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWriteAheadLogThatTwoNodesHaveOpenStopsTheJobAndKeepsWhatWasCommitted(boolean withSubmitter)
            throws IOException {
        makeDatabase();
        TestRank other = withSubmitter ? local : birch;
        ash.does(CONNECT + INSERT);
        other.does(CONNECT + INSERT);

        assertThat(ash.tries(INSERT)).isNotEqualTo("ok");

        assertThat(mounts.failures).first().asString().contains("results.db-shm");
        assertThat(mounts.rankIn(own).tries(CONNECT + COUNT)).isEqualTo("2");
    }

    @Test
    void aWriteAheadLogIsRightForTheRanksOfOneNodeAndForNodesThatTakeTurns() throws IOException {
        makeDatabase();
        List<TestRank> together = List.of(ash, mounts.rankOn(ashMount));
        assertThat(mounts.scheduler.map(together, rank -> {
                    try {
                        return rank.tries(CONNECT + "[" + INSERT + " for _ in range(20)]");
                    } catch (IOException e) {
                        return e.toString();
                    }
                }))
                .containsOnly("ok");
        for (TestRank rank : together) rank.does("db.close()");
        for (int round = 0; round < 2; round++)
            for (TestRank rank : List.of(birch, local, ash)) rank.does(CONNECT + INSERT + "; db.close()");

        assertThat(local.tries(CONNECT + COUNT)).isEqualTo("46");
        assertThat(mounts.failures).isEmpty();
    }

    @Test
    void aMappedDatabaseWithARollbackJournalIsRight() throws IOException {
        List<TestRank> ranks = List.of(ash, birch, local);
        local.does(CONNECT + "db.execute('create table rows (n)')");
        for (TestRank rank : ranks) rank.does(CONNECT + "db.execute('pragma mmap_size=1000000')");
        for (int round = 1; round <= 4; round++) {
            for (TestRank rank : ranks) rank.does(INSERT);
            for (TestRank rank : ranks) assertThat(rank.tries(COUNT)).isEqualTo("" + 3 * round);
        }
        assertThat(mounts.failures).isEmpty();
    }
}
