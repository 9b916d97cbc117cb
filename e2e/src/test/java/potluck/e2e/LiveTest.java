package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A live directory, on hosts that have no share. Only the submitter has an MPI, and h3 is behind NAT. */
class LiveTest extends SharedPool {
    private static final String RUN = "potluck run --time 100s --live ";

    @Override
    Lab form() {
        Lab made = Lab.up(3);
        made.host(3).control("nat", "strict");
        List.of(made.host(1), made.host(3)).forEach(Host::removeMpi);
        return made.form("--slots 1");
    }

    /** The start of a script that works in a new directory. */
    private static String in(String directory) {
        return "mkdir -p '%1$s'; cd '%1$s'; ".formatted(directory);
    }

    static Stream<String> mpis() {
        return (Lab.FULL ? Lab.allMpis() : Lab.MPIS).stream().filter(mpi -> mpi.matches("(mpich|openmpi)5?"));
    }

    /** The program checks what each rank reads. This checks what is on the submitter's disk. */
    static void assertMpiIoIsAsOnOneMachine(Host submitter, String mpi, int ranks, String options) {
        String directory = submitter.ok("mktemp -d ~/io.XXXX");
        boolean sharesPointer = options.contains("--live") || mpi.startsWith("mpich");
        Result result = submitter
                .run(in(directory)
                        + "potluck run --time 100s -n %d %s /srv/lab/together.%s %s"
                                .formatted(ranks, options, mpi, sharesPointer ? "" : "simple"))
                .succeeded();
        assertThat(result.err()).doesNotContain("warning");
        String expected = submitter.ok("perl -e 'print pack(q(l*), 1 .. %d)' | cksum".formatted(40_000 * ranks));
        assertThat(submitter
                        .ok(in(directory) + "for file in *.bin; do cksum <$file; done")
                        .lines())
                .hasSize(sharesPointer ? 3 : 2)
                .containsOnly(expected);
    }

    @ParameterizedTest
    @MethodSource("mpis")
    void mpiIoIsRightByteForByte(String mpi) {
        assertMpiIoIsAsOnOneMachine(submitter, mpi, 3, "--live");
        assertThat(submitter.filesOfLastJob()).containsExactlyInAnyOrder("h2 local", "h1 live", "h3 live");
    }

    @Test
    void aSharedDirectoryNeedsNoShare() {
        assertMpiIoIsAsOnOneMachine(submitter, "openmpi", 3, "--shared-dir");
    }

    @Test
    void threeNodesAppendToOneFileAndCountUnderALock() {
        String script = in("Übung 3") + "echo 0 >count; " + RUN + """
                -n 3 bash -c 'for i in {1..300}; do echo "$POTLUCK_RANK $i $PWD" >>log; done
                for i in {1..20}; do flock count bash -c "echo \\$((\\$(<count) + 1)) >count"; done'
                cat count; sort -u log | grep -c ' /home/student/Übung 3$'""";
        assertThat(submitter.ok(script).lines()).containsExactly("60", "900");
    }

    @Test
    void longAppendsAreWholeOrStopTheJob() {
        submitter.write("append.py", """
                import fcntl, os, sys
                log = os.open("log", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
                open("ready." + os.environ["POTLUCK_RANK"], "w").close()
                while len(os.listdir()) < 4: pass
                for turn in range(40):
                    if sys.argv[2:]: fcntl.flock(log, fcntl.LOCK_EX)
                    os.write(log, os.environ["POTLUCK_RANK"].encode() * (int(sys.argv[1]) * 1024 - 1) + b"\\n")
                    fcntl.flock(log, fcntl.LOCK_UN)
                """);
        String run = RUN + "-n 3 python3 ../append.py ";
        String count = "; tr -s 012 <log | sort | uniq -c | tr -s ' '";
        submitter.run(in("whole") + run + "256" + count).printed(" 40 0", " 40 1", " 40 2");
        submitter.run(in("locked") + run + "1024 locked" + count).printed(" 40 0", " 40 1", " 40 2");
        submitter.run(in("mixed") + run + "1024").exited(125).said("mixed/log is mixed up", "flock");
    }

    @Test
    void aProgramThatOneNodeBuildsRunsOnAllAndTheirMapsOfOnePageAreMerged() {
        submitter.ok(in("build"));
        submitter.write("build/map.c", """
                #include <fcntl.h>
                #include <stdlib.h>
                #include <sys/mman.h>
                #include <unistd.h>
                int main(void) {
                    int rank = atoi(getenv("POTLUCK_RANK"));
                    volatile char *page = mmap(0, 6, PROT_READ | PROT_WRITE, MAP_SHARED, open("page", O_RDWR), 0);
                    page[rank] = page[rank + 3] = 'a' + rank;
                    sleep(1);
                }
                """);
        assertThat(submitter.ok(in("build") + "printf ...... >page; " + RUN + """
                        -n 3 sh -c 'if [ $POTLUCK_RANK = 2 ]; then cc -o map map.c && touch built; fi
                        until [ -e built ]; do sleep 0.1; done; ./map'; cat page"""))
                .isEqualTo("abcabc");
    }

    @Test
    void ranksThatTakeTurnsFindTheLockOfAClosedFileGone() {
        submitter.ok(in("turns"));
        submitter.write("turns/turns.py", """
                import fcntl
                from mpi4py import MPI
                for turn in range(90):
                    if turn % 3 == MPI.COMM_WORLD.rank:
                        with open("log", "a") as log:
                            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
                            print(turn, file=log)
                    MPI.COMM_WORLD.Barrier()
                """);
        assertThat(submitter.ok(in("turns") + RUN + "-n 3 python3 turns.py; wc -l <log"))
                .isEqualTo("90");
    }

    @Test
    void aDatabaseThatThreeNodesWriteIsRightOrStopsTheJob() {
        submitter.ok(in("rows"));
        submitter.write("rows/rows.py", """
                import sqlite3, sys
                from mpi4py import MPI
                world = MPI.COMM_WORLD
                db = sqlite3.connect(sys.argv[1] + ".db", isolation_level=None, timeout=60)
                if world.rank == 0:
                    db.executescript("pragma journal_mode=%s; create table rows (n)" % sys.argv[1])
                for row in range(20):
                    world.Barrier()
                    db.execute("insert into rows values (1)")
                world.Barrier()
                print(db.execute("select count(*) from rows").fetchone()[0])
                """);
        assertThat(submitter
                        .ok(in("rows") + RUN + "-n 3 python3 rows.py delete")
                        .lines())
                .containsExactly("60", "60", "60");
        submitter.run(in("rows") + RUN + "-n 3 python3 rows.py wal").exited(125).said("wal.db-shm", "journal_mode");
    }

    @Test
    void whatIsHiddenOrOutsideIsOutOfReachAndHomeIsRefused() {
        submitter.ok("echo secret >diary; " + in("project")
                + "echo secret >.env; echo open >.settings; ln -s ../diary link");
        Result result = submitter
                .run(
                        in("project") + RUN
                                + "--on h1 -n 1 --input .settings sh -c 'cat .settings .env; echo x >.env; echo new >.own; ls -A'")
                .said("looked for ~/project/.env", "--input /home/student/project/.env");
        for (String way : List.of("link", "../diary"))
            submitter
                    .run(in("project") + RUN + "--on h1 -n 1 sh -c 'cat " + way + "'")
                    .refused(125, "wants to read ~/diary");
        assertThat(result.lines()).containsExactly("open", ".own", ".settings", "link");
        assertThat(submitter.ok("cat project/.env")).isEqualTo("secret");
        for (String directory : List.of("~", "/home"))
            submitter
                    .run("cd " + directory + "; " + RUN + "-n 2 true")
                    .refused(125, "whole home directory", "a directory of their own");
    }

    @Test
    void aRetryFindsTheHiddenCheckpointOfTheLostAttempt() {
        Running job = submitter
                .start(
                        in("again") + RUN
                                + "--retries 1 --exclude h2 -n 1 sh -c 'cat .saved 2>&- && exit; echo $POTLUCK_NODE | tee .saved; sleep 90'")
                .awaitLines(1);
        String first = submitter.ok("until [ -s again/.saved ]; do sleep 0.1; done; cat again/.saved");
        Host taken = lab.host(Integer.parseInt(first.substring(1)));
        taken.ok("potluck pause --now");
        assertThat(job.finish().succeeded().lines()).containsExactly(first, first);
        taken.ok("potluck resume");
    }

    @Test
    void aFullDiskIsTheRanksOwnError() {
        submitter.root("mkdir /home/student/small; mount -t tmpfs -o size=2m,mode=777 tmpfs /home/student/small");
        Result result = submitter.run("cd small; " + RUN + "--on h1 -n 1 dd if=/dev/zero of=big bs=8k count=9000");
        assertThat(result.said("No space left on device").status()).isNotZero();
        submitter.write("map.py", """
                import mmap
                with open("big", "r+b") as file:
                    file.truncate(4 << 20)
                    mmap.mmap(file.fileno(), 0).write(b"x" * (4 << 20))
                """);
        submitter
                .run("cd small; " + RUN + "--on h1 -n 1 python3 ~/map.py")
                .said("/big", "full")
                .exited(125);
        // The last write is answered before it fails, and Perl's exit does not look at what close says.
        submitter
                .run("cd small; rm big; " + RUN
                        + "--on h1 -n 1 perl -e 'open F, q(>big); syswrite F, 1 x 65536 or die $! for 0 .. 32'")
                .said("/big", "full")
                .exited(125);
    }

    @Test
    void aJobOnCopiesThatMissedAFileNamesIt() {
        submitter.ok(in("missed") + "echo 3 >params.txt; echo 'read n <params.txt || exit 4' >job.sh");
        // The rank's end and the launcher's come in either order.
        for (int round = 0; round < (Lab.FULL ? 25 : 3); round++)
            submitter
                    .run(in("missed") + "potluck run --copy -n 2 sh job.sh")
                    .exited(4)
                    .said("params.txt is here", "add --input params.txt");
        submitter.ok(in("missed") + RUN + "-n 2 sh job.sh");
        assertThat(submitter
                        .run(in("missed") + "potluck run --copy -n 2 --input params.txt sh -c 'cat params.txt; exit 4'")
                        .exited(4)
                        .err())
                .doesNotContain("--input");
    }
}
