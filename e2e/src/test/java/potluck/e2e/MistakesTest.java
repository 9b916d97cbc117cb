package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Beginners' mistakes are named with their lines, and {@code --check} and {@code --trace}. The last rank is always on the other host. */
class MistakesTest extends SharedPool {
    @Override
    Lab form() {
        Lab pool = Lab.up(2).form("--slots 2");
        pool.host(2)
                .ok(
                        "cp /srv/lab/mistakes.c .; for mpi in mpich openmpi; do mpicc.$mpi -g -o mistakes.$mpi mistakes.c; done");
        return pool;
    }

    static List<String> mpis() {
        return Lab.MPIS;
    }

    private String line(String name) {
        return WrongPrograms.line(submitter, "mistakes.c", name);
    }

    private Result run(String options, String mpi, String mode) {
        return submitter.run("potluck run -n 3 " + options + " ./mistakes." + mpi + " " + mode);
    }

    @ParameterizedTest
    @MethodSource("mpis")
    void aReceiveThatIsTooShortHasBothLines(String mpi) {
        Result result = run("--time 30s", mpi, "short")
                .said(
                        "a receive is too short",
                        "rank 2 has room for 5 elements in MPI_Recv at " + line("short"),
                        "rank 0 sent 10 elements in MPI_Send at " + line("long"));
        assertThat(result.status()).isNotIn(0, 124);
    }

    @Test
    @Tag("conda")
    void whatOpenMpi5SaysOfSuchACallIsShown() {
        submitter.ok(
                "p=/opt/potluck-test/openmpi5; cc -I$p/include -L$p/lib -Wl,-rpath,$p/lib -o mistakes.openmpi5 mistakes.c -lmpi");
        run("--time 30s", "openmpi5", "beyond").exited(6).said("MPI_ERR_RANK");
    }

    @Test
    void aCallThatMpiRefusesHasItsLine() {
        run("--time 30s", "openmpi", "beyond")
                .exited(6)
                .said("rank 2 on h1 ended in MPI_Send at " + line("beyond"), "rank that does not exist");
    }

    @Test
    void aLimitTooShortToProveADeadlockStillPointsToIt() {
        run("--time 3s", "openmpi", "some")
                .exited(124)
                .said("deadlock: ranks wait to receive from each other", line("some"));
    }

    @Test
    void aDeadlockOfSomeRanksIsNamedWhileAnotherWorks() {
        Running job = submitter
                .start("potluck run -n 3 --time 40s ./mistakes.openmpi some")
                .awaitLines(1);
        job.awaitSaying("deadlock", 15);
        submitter.ok("potluck cancel --all");
        job.finish()
                .exited(130)
                .said(
                        "rank 0 waits in MPI_Recv at " + line("some") + " for a message from rank 2",
                        "the other ranks cannot end");
    }

    @Test
    void atTheTimeLimitEachRankHasItsPlace() {
        Result result = run("--time 3s", "openmpi", "endless")
                .exited(124)
                .said(
                        "ranks 0-1 were in MPI_Barrier at " + line("endless"),
                        "rank 2 was computing, after MPI_Bcast at " + line("before"));
        assertThat(result.err()).doesNotContain("raise --time", "deadlock");
    }

    @ParameterizedTest
    @MethodSource("mpis")
    void checkNamesWhatMpiLetsPass(String mpi) {
        Stream.of(
                        List.of(
                                "types",
                                "rank 2 received MPI_DOUBLE in MPI_Recv at %s, where rank 0 had sent MPI_INT in MPI_Send at "
                                        + line("sent")),
                        List.of("counts", "MPI_Bcast at %s with 16 bytes where rank 2 called"),
                        List.of("roots", "MPI_Reduce at %s with root 0 where rank 2 called"),
                        List.of(
                                "gather",
                                "rank 0 called MPI_Gather at %s to send 8 bytes for each rank, and to receive 24"),
                        List.of(
                                "unreceived",
                                "rank 0 did not receive 1 message with tag 9 from rank 2, whose last such send was MPI_Send at %s"),
                        List.of("request", "rank 2 called MPI_Isend at %s, and did not wait"),
                        List.of("input", "ranks 1-2 read it before MPI_Barrier at %s"))
                .forEach(mistake -> {
                    Result result = run("--time 12s --check", mpi, mistake.get(0));
                    assertThat(result.said(mistake.get(1).formatted(line(mistake.get(0))))
                                    .err())
                            .containsOnlyOnce("potluck: mistake:");
                    assertThat(result.status()).isNotZero();
                });
        run("--check", mpi, "right").printed("begun").said("--check found no mistake");
    }

    @Test
    void aScriptsStepsAreCheckedAndTracedEach() {
        submitter
                .run(
                        "mkdir steps; cd steps; potluck alloc -n 3 --check --trace t.json sh -c 'srun ../mistakes.openmpi none; srun ../mistakes.openmpi types'")
                .exited(1)
                .said("found no mistake", "another type");
        assertThat(submitter.ok("ls steps").lines()).containsExactly("t-step0.json", "t-step1.json");
    }

    @Test
    void aTraceShowsWhoHeldTheOthersUpAndIsBounded() {
        run("--trace no/such.json", "openmpi", "uneven").refused(2, "cannot write the trace");
        run("--trace uneven.json", "openmpi", "uneven").printed("begun");
        List<JsonNode> events = submitter.json(
                "python3 -c 'import json; print(json.dumps(json.load(open(\"uneven.json\"))[\"traceEvents\"]))'");
        assertThat(events).hasSizeLessThan(3 * 2 * 8192 + 10);
        List<JsonNode> longest = events.stream()
                .filter(event -> event.get("dur").asDouble() > 800_000)
                .toList();
        assertThat(longest)
                .extracting(event -> event.get("tid") + " " + event.get("name").asText() + " "
                        + event.get("args").path("where").asText())
                .containsExactly("1 MPI_Barrier " + line("held"), "2 MPI_Barrier " + line("held"), "3 computing ");
        assertThat(endOf(longest.get(0))).isCloseTo(endOf(longest.get(2)), within(100_000.0));
        String page = submitter.ok("potluck dashboard") + "trace.json?job="
                + submitter.lastJob().get("id").asText();
        assertThat(submitter.json("curl -s " + page).get(0).get("lanes")).hasSize(3);
    }

    private static double endOf(JsonNode event) {
        return event.get("ts").asDouble() + event.get("dur").asDouble();
    }
}
