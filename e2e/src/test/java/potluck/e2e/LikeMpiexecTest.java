package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What runs and ends under a plain {@code mpiexec} runs and ends here, or potluck says why not. */
class LikeMpiexecTest extends SharedPool {
    @Override
    Lab form() {
        Lab fresh = Lab.up(2);
        // Debian's default for a new user.
        fresh.hosts.forEach(host -> host.root(
                "accounts=$(sed '/^student:/s,/bin/bash,/bin/sh,' /etc/passwd); echo \"$accounts\" >/etc/passwd"));
        return fresh.form("--slots 1");
    }

    private void compile(String mpi, String name, String body) {
        submitter.write(name + ".c", """
                #include <mpi.h>
                #include <signal.h>
                #include <stdio.h>
                #include <stdlib.h>
                #include <unistd.h>
                static volatile sig_atomic_t asked;
                static void ask(int signal) { asked = signal; }
                int main(void) {
                  int rank;
                  signal(SIGTERM, ask);
                  MPI_Init(NULL, NULL);
                  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
                  %s
                  return MPI_Finalize();
                }
                """.formatted(body));
        submitter.ok("mpicc.%s -o %s %2$s.c".formatted(mpi, name));
    }

    @Test
    void openMpiRunsWhateverTheLoginShell() {
        assertThat(submitter.ok("getent passwd student")).endsWith(":/bin/sh");
        assertThat(Lab.talk(submitter, "orted", "", lab.hosts).err()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"mpich, ''", "openmpi, ''", "openmpi, --mpi /usr/bin/mpiexec.openmpi"})
    void ranksHaveTheirSecondToSave(String mpi, String options) {
        compile(mpi, "save", """
                while (!asked) usleep(10000);
                usleep(200000 * rank + 200000);
                puts("saved");
                exit(0);""");

        assertThat(submitter
                        .run("potluck run -n 2 --time 3s " + options + " ./save")
                        .exited(124)
                        .lines())
                .containsExactly("saved", "saved");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void underMpichARankThatLeavesWithoutFinalizeEndsTheJob(int rank) {
        compile("mpich", "leave", "if (rank == %d) exit(0); MPI_Barrier(MPI_COMM_WORLD);".formatted(rank));
        // If the other rank dials too late, UCX says so on stdout, as it does under mpiexec.
        submitter
                .run("set -o pipefail; potluck run -n 2 --time 30s ./leave | sed '/ UCX /d'")
                .refused(1, "rank " + rank + " on", "without calling MPI_Finalize");
    }

    @Test
    void underOpenMpiARankThatLeavesWithoutFinalizeEndsTheJob() {
        compile("openmpi", "leave", "if (rank == 1) exit(0); MPI_Barrier(MPI_COMM_WORLD);");

        submitter
                .run("potluck run -n 2 --time 30s ./leave")
                .exited(1)
                .said("rank 1 on", "without calling MPI_Finalize");
        submitter
                .run("potluck run -n 2 --time 30s --mpi /usr/bin/mpiexec.openmpi ./leave")
                .exited(1)
                .said("without calling \"finalize\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpich", "openmpi"})
    void anInputCanBeReadWithMpiIo(String mpi) {
        compile(mpi, "read", """
                MPI_File file;
                char letter = 0;
                MPI_File_open(MPI_COMM_WORLD, "letters", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
                MPI_File_read_at(file, rank, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE);
                MPI_File_close(&file);
                printf("%c\\n", letter);""");
        Result result = submitter
                .run("echo ab >letters; potluck run -n 2 --time 30s ./read letters")
                .succeeded();

        assertThat(result.lines()).containsExactlyInAnyOrder("a", "b");
        assertThat(result.err()).isEmpty();
    }

    @Test
    void writingWithMpiIoIsRightOrOnCopiesGetsItsRemedyAtOnce() {
        compile("openmpi", "write", """
                MPI_File file;
                if (MPI_File_open(MPI_COMM_WORLD, "both", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file)) return 1;
                MPI_File_write_at(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
                MPI_File_close(&file);""");

        submitter.run("potluck run --copy -n 2 --time 3s ./write").said("MPI-IO", "without --copy");
        submitter
                .run("rm -f both; potluck run -n 2 --time 30s ./write && cat both")
                .printed("xx");
        assertThat(submitter.run("potluck run -n 1 ./write").succeeded().err()).isEmpty();
    }

    @Test
    void aPlugInIsWhereItsProgramLeftIt() {
        submitter.ok("""
                mkdir -p app/plugins; cd app; echo 'int answer(void) { return 42; }' | cc -shared -fPIC -xc - -o plugins/libanswer.so
                echo 'void *dlopen(char *, int); int main(void) { return dlopen("libanswer.so", 1) ? 42 : 1; }' | cc -xc - -Wl,-rpath,'$ORIGIN/plugins' -o app""");

        submitter.run("cd app; potluck run -n 1 --on h1 --input plugins ./app").exited(42);
    }

    @Test
    void anInstalledWrapperScriptFindsItsOwnFiles() {
        assertThat(submitter.ok("potluck run -n 1 --on h1 --time 60s valgrind -q /bin/echo clean"))
                .isEqualTo("clean");
    }

    @Test
    void aPythonOfTheUsersOwnIsNotSwappedInSilence() {
        String run = " -n 2 env/bin/python -c 'import sys; print(sys.executable)'";
        submitter.ok("mkdir -p env/bin; ln -sf /usr/bin/python3 env/bin/python");

        Result result = submitter.run("potluck run" + run).succeeded();
        assertThat(result.lines()).hasSize(2).allMatch(line -> line.matches("/home/student/(./)?env/bin/python"));
        assertThat(result.err()).isEmpty();
        assertThat(submitter.ok("potluck run --dry-run" + run)).contains("software", "/home/student/env/bin");
    }

    @Test
    void slipsOfHandAndEditorAreNamed() {
        submitter.run("potluck run -n 1 echo : -n 2 b").refused(127, "cannot find the program b");
        assertThat(submitter
                        .run("potluck run -n 1 -- echo : -n 2 b")
                        .succeeded()
                        .text())
                .isEqualTo(": -n 2 b");
        submitter
                .run(
                        "printf '\\xef\\xbb\\xbf#!/bin/sh\\necho ran\\n' >marked; chmod +x marked; potluck run -n 1 ./marked")
                .refused(126, "byte-order mark");
    }
}
