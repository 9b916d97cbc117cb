package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Deadlocks are named, and nothing else is taken for one. */
class DeadlockTest extends SharedPool {
    /** {@code words} follow the call and its place. */
    private record Wrong(String mode, String problem, String call, String words) {}

    private static final List<Wrong> WRONG = List.of(
            new Wrong(
                    "large",
                    "wait to send to each other",
                    "rank 0 waits in MPI_Send",
                    " for rank 1 to receive 1048576 elements"),
            new Wrong(
                    "receives",
                    "wait to receive from each other",
                    "rank 0 waits in MPI_Recv",
                    " for a message from rank 2"),
            new Wrong(
                    "synchronous",
                    "wait to send to each other",
                    "rank 2 waits in MPI_Ssend",
                    " for rank 0 to receive 1 element"),
            new Wrong(
                    "tags",
                    "sent with one tag",
                    "rank 1 waits in MPI_Recv",
                    " for a message from rank 0 with tag 6, but rank 0 sent tag 5"),
            new Wrong(
                    "communicators",
                    "sent on one communicator",
                    "rank 1 waits in MPI_Recv",
                    " for a message from rank 0"),
            new Wrong(
                    "collectives",
                    "collective calls do not match",
                    "rank 0 called MPI_Allreduce",
                    " where rank 1 called MPI_Bcast"),
            new Wrong(
                    "roots",
                    "collective calls do not match",
                    "rank 0 called MPI_Bcast",
                    " with root 1 where rank 1 called"),
            new Wrong("absent", "others cannot come to", "wait in MPI_Barrier", " for rank 0"),
            new Wrong(
                    "wait",
                    "wait to receive from each other",
                    "rank 1 waits in MPI_Wait",
                    " for a message from rank 0 with tag 3 (MPI_Irecv at"),
            new Wrong(
                    "waitany",
                    "wait to receive from each other",
                    "rank 1 waits in MPI_Waitany",
                    " for a message from rank"),
            new Wrong(
                    "finalized",
                    "already called MPI_Finalize",
                    "rank 2 waits in MPI_Recv",
                    " for a message from rank 0"),
            new Wrong(
                    "one-too-many",
                    "nobody is going to send",
                    "rank 0 waits in MPI_Recv",
                    " for a message from any rank"));

    @Override
    Lab form() {
        return WrongPrograms.pool();
    }

    static Stream<Arguments> wrongPrograms() {
        return Lab.MPIS.stream()
                .flatMap(mpi ->
                        WRONG.stream().limit(Lab.FULL ? WRONG.size() : 1).map(wrong -> Arguments.of(mpi, wrong)));
    }

    @ParameterizedTest
    @MethodSource("wrongPrograms")
    void isExplained(String mpi, Wrong wrong) {
        assertNamed(
                "./wrong." + mpi + " " + wrong.mode(),
                wrong.problem(),
                wrong.call() + " at " + WrongPrograms.line(submitter, "wrong.c", wrong.mode()) + wrong.words());
    }

    private void assertNamed(String command, String... words) {
        Running job =
                submitter.start("potluck run -n 3 " + command).awaitLines(1).restartClock();
        String id = submitter.lastJob().get("id").asText();
        try {
            assertThat(job.awaitSaying("deadlock").age()).isLessThan(Duration.ofSeconds(10));
            assertThat(submitter.ok("potluck why " + id)).contains("is running").contains(words);
            assertThat(lab.host(1).ok("potluck why " + id + "; potluck jobs --json"))
                    .doesNotContain("MPI_", "deadlock");
        } finally {
            submitter.ok("potluck cancel " + id);
        }
        assertThat(job.finish().exited(130).said(words).err()).containsOnlyOnce("potluck: deadlock");
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(strings = {"mpich", "openmpi"})
    void inFortran(String mpi) {
        assertNamed(
                "./fortran." + mpi,
                "rank 0 waits in MPI_Recv at " + WrongPrograms.line(submitter, "wrong.f90", "receives"));
    }

    /** Debian's mpi4py has Open MPI, and this one of conda-forge's has MPICH. */
    @Tag("full")
    @ParameterizedTest
    @ValueSource(strings = {"/usr/bin/python3", "/opt/potluck-test/python/bin/python"})
    void inPython(String python) {
        assertNamed(
                python + " wrong.py",
                "at " + WrongPrograms.line(submitter, "wrong.py", "tags")
                        + " for a message from rank 0 with tag 6, but rank 0 sent tag 5");
    }

    @Tag("full")
    @ParameterizedTest
    @MethodSource("potluck.e2e.Lab#allMpis")
    void underEveryMpi(String mpi) {
        assertNamed(
                "/srv/lab/wrong." + mpi + " wait",
                "rank 1 waits in MPI_Wait",
                "from rank 0 with tag 3",
                "compile with -g");
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(strings = {"run -n 3 --time 12s", "alloc -n 3 --time 12s mpirun"})
    void moreTimeIsNotAdvisedForIt(String command) {
        Result result = submitter
                .run("potluck " + command + " ./wrong.openmpi receives")
                .exited(124)
                .said("ran out of time", "but it was in a deadlock");
        assertThat(result.err()).doesNotContain("use more ranks");
    }

    static Stream<Arguments> slowPrograms() {
        return Lab.MPIS.stream()
                .flatMap(mpi -> Stream.of("computes", "reads", "thread").map(mode -> Arguments.of(mpi, mode)));
    }

    @Tag("full")
    @ParameterizedTest
    @MethodSource("slowPrograms")
    void aRankThatIsOnlySlowRaisesNoAlarm(String mpi, String mode) {
        Result result = submitter
                .run("{ sleep 14; echo 1; } | potluck run -n 3 ./wrong." + mpi + " " + mode)
                .printed("begun");
        assertThat(result.err()).doesNotContain("deadlock");
    }
}
