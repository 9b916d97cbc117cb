package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each MPI and language, on workers that have no MPI and no compiler. */
class EveryMpiTest extends SharedPool {
    @Override
    Lab form() {
        Lab fresh = Lab.up(3);
        fresh.host(1).removeMpi();
        fresh.host(3).removeMpi();
        return fresh.form("--slots 1");
    }

    @ParameterizedTest
    @MethodSource("potluck.e2e.Lab#allActs")
    void theRuntimeTravels(String mpi) {
        Lab.talk(submitter, mpi, "", lab.hosts);
        assertThat(submitter.ok("potluck run -n 1 /srv/lab/act." + mpi)).isEqualTo("rank 0 of 1 on h2, 64-bit");
        submitter
                .run("potluck run -n 2 --exclude h2 /srv/lab/act." + mpi + " abort 7")
                .exited(7);
    }

    @Test
    @Tag("conda")
    void theUniverseOfOpenMpi5HasOnlyTheJobsSlots() {
        assertThat(submitter
                        .ok("potluck run -n 2 --exclude h2 /srv/lab/world.openmpi5")
                        .lines())
                .hasSize(2)
                .allMatch(line -> line.contains("universe 2,"));
    }

    @Test
    void aThirtyTwoBitBuildRunsAcrossHosts() {
        assertThat(Lab.talk(submitter, "m32", "", lab.hosts).lines()).allMatch(line -> line.endsWith("32-bit"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpich", "openmpi"})
    void fortranAndCxxRun(String mpi) {
        submitter.write("sum.f90", """
                program sum
                  use mpi
                  integer :: rank, total, error
                  call MPI_Init(error)
                  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
                  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
                  print '(i0)', total
                  call MPI_Finalize(error)
                end program
                """);
        submitter.write("sum.cc", """
                #include <iostream>
                #include <mpi.h>
                int main() {
                  int rank, total;
                  MPI_Init(nullptr, nullptr);
                  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
                  MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
                  std::cout << total << std::endl;
                  return MPI_Finalize();
                }
                """);
        submitter.ok("mpif90.%1$s -o fortran sum.f90; mpicxx.%1$s -o cxx sum.cc".formatted(mpi));
        for (int round = 0; round < (Lab.FULL ? 4 : 1); round++) {
            assertThat(submitter
                            .ok("for p in fortran cxx; do potluck run -n 3 --time 30s $p; done")
                            .lines())
                    .hasSize(6)
                    .containsOnly("3");
        }
    }

    @Test
    void aProgramsOwnLibrariesTravel() {
        submitter.ok(
                "mkdir -p own/lib; cd own; echo 'int answer(void) { return 42; }' | cc -shared -fPIC -xc - -o lib/libanswer.so;"
                        + " echo 'int answer(void); int main(void) { return answer(); }' | cc -xc - -Llib -lanswer -o ask");
        submitter.run("cd own; potluck run -n 1 --on h3 ./ask").refused(126, "libanswer.so");
        submitter
                .run("cd own; LD_LIBRARY_PATH=lib potluck run -n 1 --on h3 ./ask")
                .exited(42);
    }

    @Test
    @Tag("conda")
    void anInstallationOfAnotherKindIsRefused() {
        submitter
                .run("potluck run -n 2 --mpi /opt/potluck-test/mpich5 /srv/lab/act.openmpi")
                .refused(125, "rank 0 of 1");
        submitter
                .run("potluck run -n 2 --mpi /opt/potluck-test/openmpi5 /srv/lab/act.mpich")
                .refused(125, "rank 0 of 1");
    }

    @Test
    void aLauncherAndLibraryThatDoNotMatchNeverPassAsSuccess() {
        for (String mpi : Lab.MPIS) {
            // The script's text shows which MPI it needs...
            assertThat(submitter
                            .ok("cp /srv/lab/act.%s act; potluck run -n 3 sh -c 'exec ./act'".formatted(mpi))
                            .lines())
                    .hasSize(3)
                    .allMatch(line -> line.contains(" of 3 "));
            // ...unless it is hidden.
            String other = mpi.equals("mpich") ? "/usr/bin/mpiexec.openmpi" : "/usr/bin/mpiexec.mpich";
            submitter
                    .run("potluck run -n 1 --mpi " + other + " sh -c 'p=ac; exec ./${p}t'")
                    .exited(125)
                    .said("rank 0 of 1");
        }
    }
}
