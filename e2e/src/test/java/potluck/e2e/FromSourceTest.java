package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs that are given as source, or with a command that builds them. The other node has no MPI. */
class FromSourceTest extends SharedPool {
    private static final String SUM = """
            #include <math.h>
            #include <mpi.h>
            #include <stdio.h>
            #include "term.h"
            int main(int argc, char **argv) {
                int rank, term, sum;
                MPI_Init(&argc, &argv);
                MPI_Comm_rank(MPI_COMM_WORLD, &rank);
                term = TERM + (int)cbrt(rank);
                MPI_Reduce(&term, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
                if (rank == 0) printf("%d\\n", sum);
                return MPI_Finalize();
            }
            """;

    @Override
    Lab form() {
        Lab fresh = Lab.up(2);
        fresh.host(1).removeMpi();
        return fresh.form("--slots 1");
    }

    @BeforeEach
    void newProject() {
        submitter.ok("rm -rf lab; mkdir lab");
        write("sum.c", SUM);
        write("term.h", "#define TERM 10\n");
    }

    private void write(String name, String text) {
        submitter.write("lab/" + name, text);
    }

    private Result inLab(String script) {
        return submitter.run("cd lab; " + script);
    }

    @Test
    void aSourceFileIsBuiltAgainOnlyWhenWhatItReadsHasChanged() {
        inLab("potluck run -n 2 sum.c").printed("21").said("building: mpicc -O2 -g sum.c -lm");
        assertThat(submitter.lastJob().get("command").asText()).isEqualTo("sum.c");
        assertThat(inLab("touch sum.c; potluck run -n 2 sum.c").printed("21").err())
                .doesNotContain("building");

        inLab("cp -p term.h old; echo '#define TERM 20' >term.h; touch -r old term.h; potluck run -n 2 sum.c")
                .printed("41");
        // A header that hides another, though no file that was read has changed.
        inLab("mkdir more; mv term.h more; CPATH=more potluck run -n 2 sum.c").printed("41");
        inLab("echo '#define TERM 30' >term.h; CPATH=more potluck run -n 2 sum.c")
                .printed("61");
        inLab("git init -q . && git status --porcelain | grep -c potluck; ls")
                .printed("0", "more", "old", "sum.c", "term.h");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--copy",
                "--live",
                "--shared-dir",
                "--network overlay",
                "--mpi /usr/bin/mpiexec.mpich",
                "--array 1"
            })
    void itWorksWithOtherOptions(String options) {
        inLab("potluck run -n 2 " + options + " sum.c").printed("21");
    }

    @ParameterizedTest
    @CsvSource({"samplesort.cpp, mpicxx", "primes.f90, mpifort"})
    void otherLanguagesGiveWhatTheyDoAtHome(String file, String compiler) {
        submitter.ok("cp " + Lab.CHECKOUT + "/examples/{arguments.h," + file + "} lab");
        String timeless = " 1000 | sed 's/[0-9.]* m\\?s\\b//'";
        String atHome = inLab("mkdir home; cd home; " + compiler + " -o a ../" + file
                        + " && mpiexec --oversubscribe -n 2 ./a" + timeless)
                .succeeded()
                .out();
        assertThat(atHome).isNotBlank();
        assertThat(inLab("potluck run -n 2 " + file + timeless)
                        .said("building: " + compiler)
                        .out())
                .isEqualTo(atHome);
        assertThat(inLab("potluck run -n 2 " + file + timeless).err()).doesNotContain("building");
    }

    @Test
    void severalProgramsAndStepsAndAnOddNameAreBuiltToo() {
        inLab(
                        "sed 's/TERM +/5 +/' sum.c >'-an $odd #name.c'; chmod +x ./*.c; potluck run -n 1 sum.c : -n 1 './-an $odd #name.c'")
                .printed("16");
        assertThat(inLab("potluck run -n 2 -- '-an $odd #name.c'").printed("11").err())
                .doesNotContain("building");
        inLab("potluck alloc -n 2 sh -c 'srun sum.c'").printed("21");
    }

    @Test
    void aModuleThatAnEarlierBuildHasLeftIsNotUsed() {
        write("p.f90", """
   module base
     integer, parameter :: k = 1
   end module
   module derived
     use base
     integer, parameter :: twice = 2 * k
   end module
   program p
     use derived
     print '(i0)', twice
   end program
   """);
        inLab("mpifort p.f90; sed -i 's/k = 1/k = 2/' p.f90; potluck run -n 1 p.f90")
                .printed("4");
        inLab("mkdir sub; cd sub; sed -i 's/k = 2/k = 3/' ../p.f90; potluck run -n 1 ../p.f90")
                .printed("6");
    }

    @ParameterizedTest
    @ValueSource(strings = {"#pragma omp parallel reduction(+:n)", "_Pragma(\"omp parallel reduction(+:n)\")"})
    void openMpIsFoundInAHeaderToo(String directive) {
        write("count.h", "static int count(void) {\nint n = 0;\n" + directive + "\nn++;\nreturn n;\n}\n");
        write(
                "threads.c",
                "#include <stdio.h>\n#include \"count.h\"\nint main(void) { printf(\"%d\\n\", count()); }\n");
        inLab("OMP_NUM_THREADS=3 potluck run -n 1 threads.c").printed("3");
    }

    @Test
    void aJobThatWaitsRunsWhatWasSubmitted() {
        inLab("""
                first=$(potluck run --detach -n 2 sh -c 'until [ -e go ]; do sleep 0.1; done')
                job=$(potluck run --detach --after $first --output out -n 2 sum.c)
                echo '#define TERM 20' >term.h
                potluck run --dry-run -n 2 sum.c >/dev/null
                touch go; potluck wait $job >/dev/null; cat out""").printed("21");
    }

    @Test
    void theCompilersErrorsComeBackAsTheyAre() {
        write("wrong.c", "int main(void) {\n    return missing;\n}\n");
        String own = inLab("mpicc -O2 -g wrong.c -lm").exited(1).err();
        inLab("potluck run -n 2 wrong.c").refused(126, own, "cannot build wrong.c");
        inLab("ls .potluck-builds").printed();

        inLab("iconv -t UTF-16 sum.c >wide.c; potluck run -n 2 wide.c").refused(126, "UTF-16");
        inLab("p=$(command -v potluck); mkdir few; ln -s $(command -v readlink) few; PATH=$PWD/few $p run -n 2 sum.c")
                .refused(126, "no mpicc in PATH");
        inLab("mkdir closed; cd closed; chmod -w .; potluck run -n 2 ../sum.c")
                .refused(126, "a directory that you can write");
    }

    @Test
    void aBuildCommandRunsFirstAndLeavesTheJobItsStreams() {
        write("Makefile", "sum: sum.c term.h\n\tcat\n\tmpicc -o $@ $< -lm\n");
        inLab("echo input | potluck run -n 2 --build make sh -c 'cat; ./sum'")
                .printed("input", "21")
                .said("mpicc -o sum");
        inLab("rm sum; potluck alloc -n 2 --build make ./sum").printed("10");
        inLab("rm sum; potluck wait $(potluck batch -n 2 -o out --build make --wrap 'srun ./sum') >/dev/null; cat out")
                .printed("21");
        inLab("potluck run --dry-run -n 2 --build 'touch ran' ./sum | grep ran; ls ran")
                .exited(2)
                .said("No such file");
        inLab("potluck run -n 2 --build 'exit 3' ./sum").refused(126, "status 3");
    }

    @Test
    void aBuildEndsWithItsCommand() {
        String build = "potluck run -n 2 --build 'echo begun; exec sleep 100' true";
        inLab("/srv/lab/at-terminal \"" + build + "\" 'begun\r' '\\x03'")
                .exited(130)
                .within(10);
        inLab(build + " 2>err & until grep -qx begun err; do sleep 0.1; done; kill $!; wait $!")
                .exited(130)
                .within(10);
    }

    @Test
    void aProgramThatIsOlderThanItsSourceGetsOneLine() {
        assertThat(inLab("mpicc -g -o sum sum.c -lm; potluck run -q -n 2 ./sum")
                        .printed("21")
                        .err())
                .isEmpty();
        assertThat(inLab("touch -d '1 minute' sum.c; potluck run -q -n 2 ./sum")
                        .printed("21")
                        .err()
                        .lines())
                .containsExactly("potluck: warning: sum.c has changed since ./sum was built; compile it again");
    }
}
