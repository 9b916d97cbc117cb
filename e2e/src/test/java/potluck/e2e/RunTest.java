package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code run} on four hosts, as a student uses it. */
class RunTest extends SharedPool {
    @Override
    Lab form() {
        return Lab.pool(4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpich", "openmpi"})
    void helloAndRingRunOnEveryHostEveryTime(String mpi) {
        submitter.ok("for p in hello ring; do mpicc.%s -o $p /srv/lab/lib/potluck/examples/$p.c; done".formatted(mpi));
        for (int round = 0; round < (Lab.FULL ? 20 : 2); round++) {
            List<String> lines = submitter
                    .run("potluck run -n 4 --time 60s ./hello")
                    .succeeded()
                    .lines();
            assertThat(lines).contains("Hello from rank 0 of 4 on h2");
            assertThat(lines.stream().map(line -> line.replaceFirst("Hello from rank [0-3] of 4 on ", "")))
                    .containsExactlyInAnyOrder("h1", "h2", "h3", "h4");
            assertThat(submitter.ok("mpi_submit -n 4 --time 60s ring"))
                    .isEqualTo("The token went round 4 ranks and came back as 4");
        }
    }

    @ParameterizedTest
    @CsvSource({"mpich, openmpi, %s:1", "openmpi, mpich, %s slots=1"})
    void theProgramChoosesTheMpiAndTheHostfileListsItsSlots(String mpi, String other, String line) {
        submitter.ok(
                "mkdir -p first; ln -sf /usr/bin/mpiexec.%s first/mpiexec; PATH=~/first:$PATH potluck run -n 3 /srv/lab/act.%s"
                        .formatted(other, mpi));
        JsonNode job = submitter.lastJob();
        assertThat(job.get("state").asText()).isEqualTo("done");
        assertThat(job.get("exit_code").asInt(-1)).isZero();
        assertThat(job.get("nodes").findValuesAsText("files")).containsExactly("local", "staged", "staged");
        List<String> expected = job.get("nodes").findValuesAsText("name").stream()
                .map(name -> line.formatted(submitter.node(name).get("address").asText()))
                .toList();
        assertThat(submitter.ok("cat " + job.get("hostfile").asText()).lines()).containsExactlyElementsOf(expected);
    }

    @Test
    void argumentsArriveByteForByte() {
        submitter.write("args.sh", "#!/bin/sh\nprintf '%s|' \"$@\" | od -An -tx1 | tr -d ' \\n'; echo\n");
        String arguments = "1..10 'a b' '' '$HOME' '*' \"it's\" $'\\xff\\n' é @file -n ';'";
        String local = submitter.ok("chmod +x args.sh; ./args.sh " + arguments);
        assertThat(submitter
                        .run("LC_ALL=C potluck run -n 4 ./args.sh " + arguments)
                        .succeeded()
                        .lines())
                .containsExactly(local, local, local, local);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-n 3 sh -c cat", "-n 1 --exclude h2 cat"})
    void stdinReachesRankZeroAndStdoutIsUntouched(String job) {
        submitter.ok("head -c 5000000 /dev/urandom >blob; potluck run " + job + " <blob >copy; cmp blob copy");
        assertThat(submitter.ok("echo kept | { potluck run --no-stdin " + job + "; cat; }"))
                .isEqualTo("kept");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "--exclude h2"})
    void aJobDoesNotWaitForInputThatItNeverReads(String where) {
        assertThat(submitter.ok(
                        "mkfifo quiet; exec 5<>quiet; rm quiet; timeout 20 potluck run -n 1 " + where + " echo hi <&5"))
                .isEqualTo("hi");
        assertThat(submitter.ok("timeout 20 script -qec 'potluck run -n 1 " + where + " echo hi' /dev/null"))
                .contains("hi");
    }

    @Test
    void aScriptThatKillsItsProcessGroupLeavesTheAgentAlone() {

        submitter.run("potluck run -n 1 kill -- 0").exited(143);
    }

    @Test
    void stderrStaysApartAndLabelsNameTheRank() {
        Result result = submitter
                .run("potluck run -n 2 --label sh -c 'printf a; printf \"b\\nc\\n\"; echo oops >&2'")
                .succeeded();
        assertThat(result.lines()).containsExactlyInAnyOrder("[0] ab", "[0] c", "[1] ab", "[1] c");
        assertThat(result.err().lines()).containsExactlyInAnyOrder("[0] oops", "[1] oops");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpich", "openmpi", "orted"})
    void theStatusIsTheProgramsOwn(String mpi) {
        String run = "potluck run -n 2 --on h2,h3 /srv/lab/act." + mpi;
        submitter.run(run + " exit 3").exited(3).said("rank 1 on h3 exited with status 3");
        submitter.run(run + " abort 7").exited(7);
        Result crash = submitter.run(run + " signal 11").exited(139).said("rank 1 on h3 was killed by SIGSEGV");
        assertThat(Lab.nodesIn(crash)).containsExactlyInAnyOrder("h2", "h3");
        submitter.run(run + " signal 4").exited(132).said("SIGILL", "-march=native");
    }

    @ParameterizedTest
    @CsvSource({"INT, 130, mpich", "TERM, 130, openmpi", "KILL, 137, openmpi", "TERM, 130, orted"})
    void aSignalToRunEndsTheJobEverywhere(String signal, int status, String mpi) {
        Running run = submitter
                .start("potluck run -n 4 /srv/lab/act.%s stay 200 & echo $! >pid; wait $!"
                        .formatted(mpi)
                        .replace("potluck", "env --default-signal potluck"))
                .awaitLines(4);
        submitter.ok("kill -" + signal + " $(cat pid)");
        run.finish().exited(status);
        Lab.eventually(
                10, () -> assertThat(submitter.lastJob().get("state").asText()).isEqualTo("cancelled"));
    }

    @Test
    void onlyChosenVariablesLeaveTheMachine() {
        Result result = submitter.run(
                "SECRET=s ASKED=a OMP_STACKSIZE=4M SLURM_JOB_ID=1 potluck run -n 2 --on h2,h3 --env ASKED --env 'GIVEN=b c' "
                        + "sh -c 'echo $POTLUCK_NODE/$SECRET/$ASKED/$GIVEN/$OMP_STACKSIZE/$SLURM_JOB_ID/${#POTLUCK_JOB}'");
        assertThat(result.succeeded().lines()).containsExactlyInAnyOrder("h2/s/a/b c/4M//8", "h3//a/b c/4M//8");
    }

    @Test
    void filesTravelAndResultsComeBackEvenOnFailure() {
        submitter.write("job.sh", """
                cat "$1" data/deep/more >"out/$POTLUCK_NODE.txt"; chmod +x "out/$POTLUCK_NODE.txt"
                [ "$POTLUCK_NODE" = h2 ] || echo "$POTLUCK_NODE" >clash
                [ "$POTLUCK_NODE" != h3 ] || { sleep 1; exit 5; }
                """);
        submitter.ok(
                "mkdir -p files/{out,data/deep}; cd files; mv ../job.sh .; echo one >in.txt; echo two >data/deep/more");
        submitter
                .run("cd files; potluck run --copy -n 4 --input data sh job.sh $PWD/in.txt out/x /etc/passwd")
                .exited(5)
                .said("/etc/passwd does not travel", "potluck-");
        assertThat(submitter.ok("cd files; cat out/h{1,2,3,4}.txt"))
                .isEqualTo("one\ntwo\n".repeat(4).strip());
        assertThat(submitter.ok("cd files; find out -type f -executable")).isEqualTo("out/h2.txt");
        assertThat(submitter.ok("cd files; cat potluck-*/h{1,3,4}/clash")).isEqualTo("h1\nh3\nh4");
    }

    @Test
    void eachNodeRunsProgramsWithNoMpi() {
        assertThat(submitter.run("potluck run --each-node hostname").succeeded().lines())
                .containsExactlyInAnyOrder("h1", "h2", "h3", "h4");
    }

    @Test
    void aDryRunShowsThePlanAndStartsNothing() {
        int before = submitter.json("potluck jobs --all --json").size();
        assertThat(
                        submitter.ok(
                                "echo x >named.txt; potluck run --dry-run --copy -n 4 --mpiexec-arg -verbose /srv/lab/act.mpich named.txt"))
                .contains(
                        "placement: h2 (1)", "198.18.0.3:1", "named.txt", "bin/act.mpich", "mpiexec.hydra", "-verbose");
        assertThat(submitter.ok("potluck run --dry-run -n 4 /srv/lab/act.mpich named.txt"))
                .contains("may read and change: /home/student/named.txt", "this machine's system");
        assertThat(submitter.json("potluck jobs --all --json")).hasSize(before);
    }

    @Test
    void verboseTimesEachPhaseAndQuietSaysNothing() {
        submitter
                .run("potluck run -n 2 --verbose true")
                .succeeded()
                .said("inspect", "reserve", "stage", "launch", "collect");
        assertThat(submitter.run("potluck run -n 2 --quiet false").exited(1).err())
                .isEmpty();
    }

    @Test
    void badInputIsRefusedAndChangesNothing() {
        int before = submitter.json("potluck jobs --all --json").size();
        submitter.run("potluck run -n 0 true").refused(2, "'0'");
        submitter.run("mpi_submit -n x true").refused(2, "'x'");
        submitter.run("potluck run -n 1 --wait 5 true").refused(2, "unit");
        submitter.run("potluck run -n 1").refused(2, "PROGRAM");
        submitter.run("potluck run -n 1 ./missing").refused(127, "./missing");
        submitter.run("touch plain; potluck run -n 1 ./plain").refused(126, "chmod +x");
        submitter.run("potluck run -n 1 --mpi /nowhere /srv/lab/act.mpich").refused(125, "/nowhere");
        submitter.run("potluck run -n 2 --input nothing true").refused(2, "nothing");
        submitter
                .run("mkdir -p loop; ln -sfn . loop/self; potluck run --copy -n 2 --input loop true")
                .refused(2, "loop");
        submitter.run("mkfifo pipe; potluck run -n 2 --input pipe true").refused(2, "pipe");
        submitter.run("potluck run -n 2 --live --shared-dir true").refused(2, "choose one");
        assertThat(submitter.json("potluck jobs --all --json")).hasSize(before);
        submitter.run("potluck run -n 5 --wait 1s true").exited(75).said("needs 5 slots; the pool has only 4");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "--mpi /usr/bin/mpiexec.mpich"})
    void exit139IsNotACrash(String launcher) {
        submitter
                .run("potluck run -n 1 --on h3 " + launcher + " sh -c 'exit 139'")
                .exited(139)
                .said("rank 0 on h3 exited with status 139");
    }

    @Test
    void everydayCommandsStartNoJvm() {
        assertThat(submitter
                        .ok(
                                "mkdir -p broken/bin; ln -sf /bin/false broken/bin/java; JAVA_HOME=~/broken mpi_submit -n 2 echo ran")
                        .lines())
                .containsExactly("ran", "ran");
        submitter.ok("export JAVA_HOME=~/broken; potluck nodes; potluck jobs -a --json; potluck why "
                + submitter.lastJob().get("id").asText());
        submitter.run("JAVA_HOME=~/broken potluck guests").exited(1);
        submitter.run("potluck nodes --jsno").refused(2, "wrong usage of `potluck nodes`");
    }

    @ParameterizedTest
    @CsvSource({"USR1, openmpi", "USR2, mpich"})
    void aUsersSignalReachesEveryRank(String signal, String mpi) {
        Running run = submitter
                .start(
                        "echo $$ >pid; exec potluck run -n 3 --time 60s --mpi /usr/bin/mpiexec.%s sh -c 'trap \"echo got; exit 0\" %s; echo up; while :; do sleep 0.1; done'"
                                .formatted(mpi, signal))
                .awaitLines(3);
        submitter.ok("kill -" + signal + " $(cat pid)");

        assertThat(run.finish().succeeded().lines()).containsExactly("up", "up", "up", "got", "got", "got");
    }

    @Test
    void pathsThatAreNotUtf8Work() {
        assertThat(submitter.ok("""
        e=$'\\xe9'; mkdir -p caf$e/{lib$e,data$e}; cd caf$e; echo in >data$e/$e
        echo 'int answer(void) { return 42; }' | cc -shared -fPIC -xc - -o lib$e/libanswer.so
        echo 'int answer(void), system(char *); int main(int n, char **words) { return system(words[1]) || answer() != 42; }' |
          cc -xc - -Llib$e -lanswer -Wl,-rpath,"$PWD/lib$e" -o prog$e
        potluck run -n 2 --on h2,h3 --input data$e ./prog$e "cat data$e/$e >\\$POTLUCK_NODE$e"
        cat h2$e h3$e""").lines()).containsExactly("in", "in");
    }

    @Test
    void aTerminalGetsOurOwnLinesColouredAndWrappedAndTheRanksAsTheyAre() {
        String long100 = "rank ".repeat(20).strip();
        submitter.write("narrow.sh", """
                stty cols 50
                potluck run -n 1 --time 1s sh -c 'echo %s >&2; sleep 9'
                potluck why 00000000
                potluck batch /no/such/script
                """.formatted(long100));
        String coloured =
                submitter.run("TERM=xterm script -qec 'sh narrow.sh' /dev/null").out();
        assertThat(coloured)
                .contains(
                        "\033[1;31mpotluck: the job ran out of time",
                        "\033[1;31mpotluck: there is no job",
                        "\033[1;31mpotluck: cannot");
        String plain = submitter
                .run("NO_COLOR=1 TERM=xterm script -qec 'sh narrow.sh' /dev/null")
                .out();
        assertThat(plain).doesNotContain("\033[1;");
        assertThat(plain.lines().filter(line -> line.length() > 50))
                .singleElement()
                .asString()
                .endsWith(long100);
        assertThat(submitter.ok("potluck logs " + submitter.lastJob().get("id").asText() + " 2>&1"))
                .doesNotContain("\033");
    }
}
