package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A program of Open MPI 4 that potluck starts without {@code mpiexec} sees and does what it would with it. */
class PmiTest extends SharedPool {
    private static final String SERVED = "launcher: none; each node starts its own ranks, and serves them PMI";
    private static final String MPIEXEC = "--mpi /usr/bin/mpiexec.openmpi";

    @Override
    Lab form() {
        Lab fresh = Lab.up(3).form("--slots 2", 2);
        fresh.join(fresh.host(3), "--slots 2 " + Lab.LIKE_A_RECRUIT);
        return fresh;
    }

    private void compile(String name, String body) {
        submitter.write(name + ".c", """
                #include <mpi.h>
                #include <signal.h>
                #include <stdio.h>
                #include <stdlib.h>
                #include <unistd.h>
                static volatile sig_atomic_t asked;
                static void ask(int signal) { asked = signal; }
                int main(void) {
                  int rank = atoi(getenv("OMPI_COMM_WORLD_RANK"));
                  %s
                }
                """.formatted(body));
        submitter.ok("mpicc.openmpi -o %s %1$s.c".formatted(name));
    }

    private Result served(String words) {
        return submitter.run("potluck run -v " + words).said(SERVED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"run -n 5", "run -n 4 --exclude h2", "alloc -n 6 potluck run -n 2"})
    void theWorldIsAsUnderMpiexec(String command) {
        String run = "potluck " + command + " -v --time 60s %s /srv/lab/world.openmpi";
        List<String> launched = submitter
                .run(run.formatted(MPIEXEC))
                .succeeded()
                .said("orterun --")
                .lines();

        assertThat(submitter.run(run.formatted("")).succeeded().said(SERVED).lines())
                .hasSizeGreaterThan(1)
                .containsExactlyInAnyOrderElementsOf(launched);
    }

    @Test
    void stepsThatShareTheirWorkersEachHaveTheirOwnRanks() {
        submitter.write("steps.sh", """
                for nodes in h1 h3 h1,h3 h3,h2; do
                  potluck run -v --time 30s --on $nodes -n 2 --ranks-per-node 2 /srv/lab/act.openmpi || exit
                done
                srun -n 2 /srv/lab/act.openmpi flood 1 & srun -n 4 /srv/lab/act.openmpi flood 1; wait $!
                """);

        assertThat(submitter
                        .run("potluck alloc -n 6 --time 60s sh steps.sh")
                        .succeeded()
                        .said(SERVED)
                        .lines())
                .hasSize(14);
    }

    @Test
    void aDryRunSaysWhoWouldStartTheRanks() {
        assertThat(submitter.ok("potluck run --dry-run -n 2 /srv/lab/act.openmpi"))
                .contains(SERVED);
        assertThat(submitter.ok("potluck run --dry-run -n 2 /srv/lab/act.orted"))
                .contains("launcher: /usr/bin/orterun");
        assertThat(submitter.ok("potluck run --dry-run -n 2 --patience 1m /srv/lab/act.openmpi"))
                .contains(SERVED);
    }

    @Test
    void anAbortEndsEveryRankWithItsStatus() {
        served("-n 6 --time 30s /srv/lab/act.openmpi abort 7 3")
                .exited(7)
                .said("aborted with status 7", "rank 3 on h", "called MPI_Abort");
        served("-n 6 --time 30s /srv/lab/act.openmpi abort 0").succeeded();
    }

    @Test
    void anErrorInACallIsExplainedByMpi() {
        compile("bad", """
                MPI_Init(NULL, NULL);
                if (rank == 2) MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
                return MPI_Finalize();""");
        served("-n 3 --time 30s ./bad").exited(6).said("MPI_Send", "MPI_ERR_RANK", "rank 2 on h");
    }

    @ParameterizedTest
    @ValueSource(strings = {"return 0", "return sleep(1)"})
    void aRankThatNeverBeginsMpiDoesNotLeaveTheOthersWaiting(String leaving) {
        compile("absent", "if (rank == 3) %s; MPI_Init(NULL, NULL); return MPI_Finalize();".formatted(leaving));
        served("-n 4 --time 30s ./absent").exited(1).said("rank 3 on h", "without calling MPI_Finalize");
    }

    @Test
    void aProgramMayDoWithoutMpiButMustNotLeaveItOpen() {
        compile("usage", "if (getenv(\"BEGIN\")) MPI_Init(NULL, NULL); return 0;");
        served("-n 4 --time 30s ./usage").succeeded();
        served("-n 4 --time 30s --env BEGIN=1 ./usage").exited(1).said("without calling MPI_Finalize");
    }

    @Test
    void ranksThatAreAskedToStopCanStillFinalize() {
        compile("tidy", """
                signal(SIGTERM, ask);
                MPI_Init(NULL, NULL);
                puts("up");
                while (!asked) usleep(10000);
                MPI_Finalize();
                puts("finalized");""");
        Running run = submitter
                .start("echo $$ >pid; exec potluck run -v -n 3 --ranks-per-node 1 ./tidy")
                .awaitLines(3);
        submitter.ok("kill $(cat pid)");

        assertThat(run.finish().exited(130).said(SERVED).lines())
                .containsExactly("up", "up", "up", "finalized", "finalized", "finalized");
    }

    @Test
    void killedRanksLeaveNoFiles() {
        Running run = submitter
                .start("echo $$ >pid; exec potluck run -v -n 6 /srv/lab/act.openmpi stay 200")
                .awaitLines(6);
        List<Host> unconfined = List.of(submitter, lab.host(3));
        unconfined.forEach(host -> assertThat(host.ok("ls /dev/shm").lines()).hasSize(2));
        submitter.ok("kill $(cat pid)");
        run.finish().exited(130).said(SERVED);

        lab.assertIdle();
        unconfined.forEach(host ->
                assertThat(host.ok("ls /dev/shm; ls /tmp | sed -n /ompi/p")).isEmpty());
    }

    @Test
    void jobsThatShareAHostDoNotShareItsMemory() {
        assertThat(submitter
                        .ok(
                                "potluck alloc -n 2 --on h2 sh -c 'for i in 1 2 3; do srun --overlap -n 2 /srv/lab/act.openmpi flood 1 & done; wait'")
                        .lines())
                .hasSize(6)
                .allMatch(line -> line.contains("of 2 on h2"));
    }

    @Test
    void aSendThatNobodyWaitsForArrivesWhileItsRankFinalizes() {
        compile("forget", """
                static char message[4 << 20];
                MPI_Request request;
                MPI_Init(NULL, NULL);
                if (rank == 0) MPI_Isend(message, sizeof message, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
                if (rank == 0) MPI_Request_free(&request);
                if (rank == 1) sleep(1), MPI_Recv(message, sizeof message, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                return MPI_Finalize();""");
        served("--nodes 2 --time 20s ./forget").succeeded();
    }

    @Test
    void aGraphIsReorderedWithoutComplaint() {
        compile("graph", """
                MPI_Comm ring;
                MPI_Init(NULL, NULL);
                MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &rank, (int[]){1}, (int[]){(rank + 1) % 4}, (int[]){1}, MPI_INFO_NULL, 1, &ring);
                return MPI_Finalize();""");
        assertThat(submitter
                        .run("potluck run -n 4 --time 30s ./graph")
                        .succeeded()
                        .err())
                .isEmpty();
    }
}
