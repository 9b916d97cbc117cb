package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Allocations, their steps, and the tools that start those. The other hosts have no MPI. */
class BatchTest extends SharedPool {
    private int directories;

    @Override
    Lab form() {
        Lab made = Lab.up(3);
        List.of(made.host(1), made.host(3)).forEach(Host::removeMpi);
        return made.form("--slots 2");
    }

    /** Runs {@code command} in a new directory, where {@code script} is job.sh. */
    private Result with(String script, String command) {
        String directory = "case" + ++directories;
        submitter.ok("mkdir " + directory);
        submitter.write(directory + "/job.sh", script);
        return submitter.run("set -eo pipefail; cd " + directory + "; " + command);
    }

    private List<String> batch(String script) {
        return with(
                        script,
                        "id=$(potluck batch job.sh); potluck wait $id || { cat potluck-$id.out >&2; exit 1; }; cat potluck-$id.out")
                .succeeded()
                .lines();
    }

    @Test
    void aScriptRunsOnceAndItsStepsRunEverywhereUnderAnyMpi() {
        assertThat(batch("""
                        #!/bin/bash
                        #SBATCH -n 6 -t 2
                        set -e
                        hostname
                        mkdir 'sub dir'; cd 'sub dir'; echo prepared >input
                        srun sh -c 'cat input >copy.$SLURM_PROCID; hostname' | sort | uniq -c | xargs
                        cat copy.* | uniq -c | xargs
                        mpirun /srv/lab/act.openmpi | wc -l
                        /usr/bin/mpiexec.mpich -n 5 /srv/lab/act.mpich | grep -c 'of 5'
                        potluck run -n 3 --ranks-per-node 1 hostname | sort | xargs
                        """)).containsExactly("h2", "2 h1 2 h2 2 h3", "6 prepared", "6", "5", "h1 h2 h3");
    }

    @Test
    void stepsRunSideBySideOrWaitForEachOthersSlots() {
        assertThat(batch("""
                        #!/bin/bash
                        #SBATCH -n 4 -t 1
                        srun -n 2 sh -c 'touch a; until [ -e b ]; do sleep 0.1; done' &
                        srun -n 2 sh -c 'touch b; until [ -e a ]; do sleep 0.1; done' &
                        wait
                        for step in 1 2; do srun -Q -n 3 sh -c '[ $SLURM_PROCID != 2 ] || { mkdir busy && sleep 0.5 && rmdir busy && echo alone; }' & done
                        wait
                        """)).containsExactly("alone", "alone");
    }

    @Test
    void aStepLargerThanItsAllocationFailsAtOnceAndTheNextStillRuns() {
        with(
                        "",
                        "potluck alloc -n 3 sh -c 'mpirun -np 4 hostname; echo $?; srun -N 3 hostname; echo $?; srun -n 1 echo next'")
                .succeeded()
                .said("the step is larger than its allocation", "it asks for 4 ranks", "on 3 nodes")
                .printed("125", "1", "next");
    }

    @Test
    void endingTheScriptEndsItsSteps() {
        with(
                        "#!/bin/sh\n#SBATCH -n 6\nsrun sh -c 'touch up; sleep 100' &\nuntil [ -e up ]; do sleep 0.1; done\nexit 3\n",
                        "potluck batch -W -o out job.sh >/dev/null || echo $?; grep -c 'left running: 1 step' out")
                .printed("3", "1");
    }

    @Test
    void anAllocationWithNoStepShowsAsIdleAndCountsAgainstThePolicy() {
        with(
                        "",
                        "potluck alloc -n 4 sh -c 'potluck jobs --json | grep state; srun -n 1 potluck jobs --json | grep state'")
                .printed("  \"state\" : \"idle\",", "  \"state\" : \"running\",");
        lab.host(1).ok("potluck policy --max-time 2s");
        try {
            Lab.eventually(10, () -> assertThat(submitter.ok("potluck policy")).contains("2s"));
            with("", "potluck alloc -n 4 sleep 60")
                    .exited(124)
                    .said("the pool's policy allows 2s")
                    .within(20);
        } finally {
            lab.host(1).ok("potluck policy --max-time none");
            Lab.eventually(10, () -> assertThat(submitter.ok("potluck policy")).doesNotContain("2s"));
        }
    }

    @Test
    void inAHomeDirectoryAScriptFallsBackToCopiesAndSaysSo() {
        submitter.write(
                "home.sh",
                "#!/bin/sh\n#SBATCH -N 3 -o home.out\necho 7 >in.txt\nsrun sh -c 'cat $0 >out.$SLURM_PROCID' in.txt\ncat out.*\n");
        submitter
                .run("potluck batch --wait home.sh >/dev/null && cat home.out")
                .said("other nodes may read only")
                .printed("7", "7", "7");
    }

    @Test
    void stepsFindThePeersOfTheirJobOnTheOverlayToo() {
        with(
                        "",
                        "potluck alloc -n 6 --network overlay sh -c 'mpirun -ppn 1 /srv/lab/act.mpich & mpirun -ppn 1 /srv/lab/act.openmpi; wait' | grep -c 'of 3'")
                .printed("6");
    }

    @Test
    void secretsStayAndOtherVariablesTravel() {
        with(
                        "",
                        "PLAIN=1 MY_TOKEN=2 NAMED_KEY=3 potluck alloc -n 1 --on h1 --export=ALL,NAMED_KEY srun sh -c 'echo $PLAIN/$MY_TOKEN/$NAMED_KEY'")
                .printed("1//3");
    }

    @Test
    @Tag("full")
    void theScriptIsWarnedBeforeItsTimeIsUp() {
        with(
                        "#!/bin/bash\n#SBATCH -n 3 -t 0:06 --signal=B:USR1@3 -o out\ntrap 'echo saving; exit' USR1\nsrun sleep 100 &\nwait\n",
                        "potluck batch -W job.sh >/dev/null || true; head -1 out")
                .printed("saving");
        with(
                        "#!/bin/bash\n#SBATCH -N 3 -t 0:06 --signal=USR2@3 -o out\nsrun bash -c \"trap 'echo saving; exit 0' USR2; sleep 100 & wait\"\n",
                        "potluck batch -W job.sh >/dev/null; cat out")
                .printed("saving", "saving", "saving");
    }

    @Test
    @Tag("full")
    void aScriptThatLosesANodeRunsAgainIfItAsksTo() {
        with(
                "#!/bin/sh\n#SBATCH -N 2 --requeue --open-mode=append -o out\necho try ${SLURM_RESTART_COUNT:-0}\n[ $POTLUCK_ATTEMPT = 1 ] || srun sh -c 'touch up.$(hostname); sleep 100'\n",
                "potluck batch job.sh >../id");
        String directory = "case" + directories;
        Lab.eventually(
                30,
                () -> assertThat(submitter.ok("ls " + directory + "/up.*").lines())
                        .hasSize(2));
        Host worker = lab.host(submitter.ok("ls " + directory).contains("up.h1") ? 1 : 3);
        worker.ok("potluck pause --now; potluck resume");

        assertThat(submitter
                        .ok("potluck wait $(cat id); grep ^try " + directory + "/out")
                        .lines())
                .containsExactly("try 0", "try 1");
        assertThat(submitter.lastJob().get("attempt").asInt()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpich", "openmpi"})
    void severalProgramsAreOneWorld(String mpi) {
        with(
                        "",
                        "cp /srv/lab/act.%1$s a; cp a b; potluck run -n 1 ./a : -n 2 env ./b : -n 2 ./b | grep -c 'of 5'"
                                .formatted(mpi))
                .printed("5");
        with("", "potluck-mpiexec -n 1 -env A 1 printenv A : -n 3 -env A 2 printenv A | sort")
                .printed("1", "2", "2", "2");
    }

    /** Debian's MPICH cannot spawn at all, and MVAPICH not on other hosts. */
    static Stream<String> spawningMpis() {
        return Lab.allMpis().stream()
                .filter(mpi -> !mpi.equals("mpich") && !mpi.equals("mvapich"))
                .filter(mpi -> Lab.FULL || mpi.equals("openmpi") || mpi.equals("mpich5"));
    }

    /** Whether its use of freed memory ends the launcher depends on the size of its environment. */
    @Test
    @Tag("full")
    void openMpi5SpawnsWhateverItsHeapLooksLike() {
        with(
                        "",
                        "for length in $(seq 10 10 100); do OMPI_MCA_padding=$(printf %0${length}d) potluck alloc -n 3 mpirun -np 1 /srv/lab/spawn.openmpi5 2 >/dev/null || exit; done")
                .succeeded();
    }

    @ParameterizedTest
    @MethodSource("spawningMpis")
    void ranksSpawnIntoTheUnusedSlots(String mpi) {
        with("", "potluck alloc -n 5 mpirun -np 1 /srv/lab/spawn." + mpi + " | cut -d' ' -f5 | sort -u")
                .printed("h1", "h2", "h3");
        with("", "potluck alloc -n 3 mpirun -np 1 /srv/lab/spawn." + mpi + " 2 7")
                .exited(7)
                .said("a spawned process on h");
    }

    @Test
    void aJobWithNoSlotToSpawnIntoSaysHowToGetSome() {
        submitter
                .run("potluck run -n 1 /srv/lab/spawn.openmpi 2")
                .exited(1)
                .said("0 unused slots to spawn into", "potluck alloc");
    }

    @ParameterizedTest
    @Tag("full")
    @ValueSource(strings = {"/usr/bin/python3", "/opt/potluck-test/python/bin/python"})
    void mpi4pysPoolExecutorUsesTheWholeAllocation(String python) {
        with("""
                        import socket, time
                        from mpi4py.futures import MPIPoolExecutor

                        def square(n):
                            time.sleep(0.3)
                            return n * n, socket.gethostname()

                        if __name__ == "__main__":
                            with MPIPoolExecutor() as pool:
                                squares, hosts = zip(*pool.map(square, range(30)))
                            print(sum(squares), *sorted(set(hosts)))
                        """, "mv job.sh squares.py; potluck alloc -n 5 mpiexec -n 1 " + python + " squares.py")
                .printed("8555 h1 h2 h3");
    }

    @Test
    @Tag("full")
    void ctestPassesThroughPotluckMpiexecAndNeverWaitsForAVolunteer() {
        Result result = with("""
                cmake_minimum_required(VERSION 3.16)
                project(act C)
                find_package(MPI REQUIRED)
                add_executable(sum /srv/lab/guide/sum.c)
                target_link_libraries(sum MPI::MPI_C -fopenmp)
                enable_testing()
                foreach(ranks 1 3 6 7)
                  add_test(NAME on${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} $<TARGET_FILE:sum> 100)
                  set_tests_properties(on${ranks} PROPERTIES PASS_REGULAR_EXPRESSION "5050 from ${ranks} ranks")
                endforeach()
                """, """
                mv job.sh CMakeLists.txt; cmake -B build -DMPIEXEC_EXECUTABLE=$(command -v potluck-mpiexec) >&2; cd build; make >&2
                ctest -j 3 --output-on-failure || true
                cmake -DMPIEXEC_PREFLAGS=--oversubscribe .. >&2; ctest
                """);
        assertThat(result.succeeded().out())
                .containsSubsequence(
                        "the pool is too small", "1 tests failed out of 4", "on7 (Failed)", "100% tests passed");
    }

    @Test
    @Tag("full")
    void openFoamsAllrunUsesTheAllocation() {
        Result result = with("""
                #!/bin/bash
                #SBATCH -N 3 -o out
                cd "${0%/*}" || exit
                set -e
                blockMesh >log.blockMesh
                decomposePar >log.decomposePar
                /usr/bin/mpirun -n "$(ls -d processor* | wc -l)" icoFoam -parallel </dev/null >log.icoFoam 2>&1
                reconstructPar >log.reconstructPar
                """, """
                export WM_PROJECT_DIR=/usr/share/openfoam; mv job.sh Allrun; chmod +x Allrun
                cp -r /usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity/* .
                echo 'FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
                numberOfSubdomains 3; method simple; coeffs { n (3 1 1); }' >system/decomposeParDict
                potluck batch --wait ./Allrun >&2; cat out log.icoFoam; ls 0.5/U
                """);
        assertThat(result.succeeded().out())
                .contains("nProcs : 3", "(h1 1)", "(h3 1)", "Finalising parallel run", "0.5/U");
    }

    @Test
    void aRankSpawnsBesideItself() {
        with("", "potluck alloc -n 2 --on h2 --time 30s mpiexec -n 1 /srv/lab/boss.openmpi")
                .printed("got 8");
    }
}
