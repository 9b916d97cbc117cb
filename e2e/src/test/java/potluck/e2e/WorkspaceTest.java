package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs with no option about files. The workers have no MPI. */
class WorkspaceTest extends SharedPool {
    private static final String RUN = "potluck run --time 60s ";
    private int projects;

    @Override
    Lab form() {
        Lab made = Lab.up(3);
        made.host(1).removeMpi();
        made.host(3).removeMpi();
        return made.form("--slots 1");
    }

    /** The beginning of a script that works in a new directory, with nothing allowed. */
    private String project() {
        String directory = "~/project" + ++projects + "/case";
        submitter.ok("rm -f " + Host.STATE + "/allowed.txt; mkdir -p " + directory);
        return "cd " + directory + "; ";
    }

    /** It must stop at once. Then it is run again after the very command that it has named. */
    static Result afterOneQuestion(Host submitter, String in, String job, String wish) {
        Result stopped = submitter.run(in + job).exited(125).said(wish);
        assertThat(stopped.err())
                .containsPattern("potluck: rank \\d on h[13] wants to")
                .containsOnlyOnce("wants to");
        submitter.ok(stopped.err().split("`", -1)[1]);
        return submitter.run(in + job).succeeded();
    }

    @Test
    void aFileThatIsReadIfItIsThereAndAVariableCountOnEveryNode() {
        String in = project();
        submitter.ok(
                in + "echo 10 >params.txt; echo 'echo ${SCALE:-$(cat params.txt 2>/dev/null || echo 1)}' >scale.sh");

        submitter.run(in + "SCALE=7 " + RUN + "-n 3 sh scale.sh").printed("7", "7", "7");
        afterOneQuestion(submitter, in, RUN + "-n 3 sh scale.sh", "/case/params.txt")
                .printed("10", "10", "10");
    }

    @Test
    void eachRankFindsItsShareOfADataSetInTheHome() {
        String in = project();
        submitter.ok("mkdir -p data/set; for i in 1 2 3; do echo $i >data/set/$i.txt; done");

        assertThat(afterOneQuestion(
                                submitter,
                                in,
                                RUN + "-n 3 sh -c 'set -- ~/data/set/*.txt; shift $POTLUCK_RANK; cat $1'",
                                "list ~/data/set")
                        .lines())
                .containsExactlyInAnyOrder("1", "2", "3");
        assertThat(submitter.json("potluck allow --list --json"))
                .singleElement()
                .hasToString("{\"access\":\"read\",\"path\":\"/home/student/data/set\"}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"~/results", "../results"})
    void anArraysResultsOutsideItsDirectoryAllArrive(String results) {
        String in = project();
        submitter.ok(in + "mkdir " + results);

        afterOneQuestion(
                submitter,
                in,
                RUN + "--array 1-12 sh -c 'sleep 0.2; echo x >" + results + "/r.$POTLUCK_TASK'",
                "/results/r.");
        assertThat(submitter.ok(in + "cat " + results + "/* | wc -l")).isEqualTo("12");
    }

    @Test
    void aNamedPathInTmpIsTheSubmittersAndTheRestOfTmpTheNodes() {
        String in = project();
        submitter
                .run(
                        in + RUN
                                + "-n 3 sh -ec 'mkdir -p $1; echo x >/tmp/own.$POTLUCK_RANK; mv /tmp/own.$POTLUCK_RANK /tmp/moved.$POTLUCK_RANK;"
                                + " cp /tmp/moved.$POTLUCK_RANK $1/$POTLUCK_RANK; mkfifo ${TMPDIR:-/tmp}/pipe; echo x >>log' sh /tmp/run1; ls /tmp/run1 /tmp/moved.*; cat log")
                .printed("/tmp/moved.0", "", "/tmp/run1:", "0", "1", "2", "x", "x", "x");
    }

    @Test
    void aNamedPathInSharedMemoryNeedsADirectory() {
        String job = RUN + "-n 1 --on h1 touch /dev/shm/";
        submitter.run(project() + job + "made").refused(125, "cannot show /dev/shm/made");
        submitter.ok(project() + "mkdir /dev/shm/out; " + job + "out/made; test -e /dev/shm/out/made");
    }

    @Test
    void aJobThatFailsForAFileInTheSubmittersTmpIsToldSo() {
        submitter
                .run(project() + "echo 1 >/tmp/table; " + RUN + "-n 2 sh -c 'cat </tmp/table'")
                .exited(2)
                .said("each node has its own /tmp", "--input /tmp/table");
    }

    @ParameterizedTest
    @ValueSource(strings = {"openmpi", "mpich"})
    void mpiIoIsRightByteForByte(String mpi) {
        LiveTest.assertMpiIoIsAsOnOneMachine(submitter, mpi, 3, "");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void programsThatUseOnlyWhatTheyNameNeedNoQuestionEvenTheSecondTime(boolean inHome) {
        String in = inHome ? project() + "cd; " : project();
        submitter.ok(in + """
                echo 21 >number.txt; echo 'def twice(n): return 2 * n' >helper.py
                echo 'import os, sys, helper
                open("py." + os.environ["POTLUCK_RANK"], "w").write(str(helper.twice(int(open(sys.argv[1]).read()))))' >twice.py
                echo 'character(99) name, rank; call get_command_argument(1, name); call get_environment_variable("POTLUCK_RANK", rank)
                open(10, file=name); read(10, *) n; open(11, file="f." // rank); write(11, "(i2)") 2 * n; end' >twice.f90; gfortran -o twice twice.f90
                """);
        for (int time = 0; time < 2; time++) {
            Result result = submitter.run(in + RUN + "-n 3 python3 twice.py number.txt && " + RUN
                    + "-n 3 ./twice number.txt && cat py.[012] f.[012]");
            assertThat(result.printed("42424242", "42", "42").err()).isEmpty();
        }
        submitter
                .run(in + RUN + "-n 2 sh -c 'test $POTLUCK_RANK = 0 || cat <twice.f90'")
                .exited(125)
                .said("twice.f90");
    }

    @Test
    void whatRanksElsewhereReplaceOrDeleteIsKeptWhereWhySays() {
        String in = project();
        submitter.ok(in + "echo old >a; echo older >b; " + RUN + "-n 1 --on h1 sh -c 'echo new >a; rm b'");

        String kept = submitter
                .ok("potluck why " + submitter.lastJob().get("id").asText())
                .replaceFirst("(?s).*replaced or deleted are in (\\S+).*", "$1");
        submitter.run(in + "cat * " + kept + "*").printed("new", "old", "older");
    }

    @Test
    void aRetryStartsFromTheFilesAsTheyWere() {
        String in = project();
        Running job = submitter
                .start(
                        in + "echo start >log; " + RUN + "-n 1 --on h1,h3 --retries 1 sh -c"
                                + " 'echo attempt $POTLUCK_ATTEMPT >>log; echo $POTLUCK_NODE; test $POTLUCK_ATTEMPT = 1 || exec sleep 50'")
                .awaitLines(1);
        Host worker = lab.host(submitter.ok("potluck jobs").contains("h1") ? 1 : 3);
        worker.ok("potluck pause --now");
        job.finish().succeeded().said("as they were before the job");
        worker.ok("potluck resume");

        submitter.run(in + "cat log").printed("start", "attempt 1");
    }

    @Test
    void aJobThatRunsAgainAfterItsAgentsEndStartsFromTheFilesAsTheyWere() {
        String in = project();
        String id = submitter.ok(
                in + "echo start >log; sleep 0.1; " + RUN
                        + "--detach -n 1 --on h1 sh -c 'echo attempt $POTLUCK_ATTEMPT >>log; test $POTLUCK_ATTEMPT = 1 || exec sleep 50'");
        Lab.eventually(20, () -> submitter.ok(in + "grep attempt log"));
        submitter.ok("kill -KILL " + submitter.agent() + "; sleep 1; potluck start; potluck wait " + id);

        submitter.run(in + "cat log").printed("start", "attempt 1");
        Lab.awaitPool(3, lab.hosts);
    }

    @Test
    void aNamedOutputInATreeOfSoftwareIsWrittenAndADeniedFileThereIsNotRead() {
        String in = project() + "export PYTHONPATH=$(realpath ../../modules); ";
        submitter.ok("mkdir -p modules/out; echo 1 >modules/open; echo 2 >modules/tokens; potluck deny modules/tokens");

        submitter
                .run(in + RUN + "-n 1 --on h1 sh -c 'cat $PYTHONPATH/open $PYTHONPATH/tokens; true'")
                .printed("1");
        submitter
                .run(
                        in + RUN
                                + "-n 1 --on h1 sh -c 'cat $PYTHONPATH/open $PYTHONPATH/tokens >$0; true' ~/modules/out/result; cat ~/modules/out/result")
                .printed("1");
        submitter.run(in + RUN + "--copy --input ~/modules -n 1 --on h1 true").refused(125, "which you have denied");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--live", "--no-live", "--copy"})
    void aNodesTmpLastsFromStepToStepAndNoLonger(String files) {
        String in = project();
        submitter
                .run(
                        in + "potluck alloc -n 2 --on h1,h3 " + files
                                + " sh -ec \"srun sh -c 'echo \\$POTLUCK_NODE >\\$TMPDIR/staged'; srun sh -c 'cat </tmp/staged'\" | sort")
                .printed("h1", "h3");
        submitter.ok(in + RUN + "-n 2 --on h1,h3 sh -c 'test ! -e /tmp/staged'");
        Lab.eventually(
                10,
                () -> assertThat(lab.host(1).ok("find ~/.cache/potluck -name staged"))
                        .isEmpty());
    }

    @Test
    void aTemporaryDirectoryThatAVariableNamesIsTheSubmitters() {
        submitter
                .run(project()
                        + "printf '%s\\n' 'export W=$(mktemp -d)' \"srun sh -c 'mkdir -p \\$W/o; echo \\$POTLUCK_RANK >\\$W/o/\\$POTLUCK_RANK'\""
                        + " 'cat $W/o/*; echo $TMPDIR' >job.sh; env -u TMPDIR potluck alloc -n 3 sh -e job.sh")
                .printed("0", "1", "2", "/tmp");
    }

    @Test
    void cachesAndNewSettingsStayOnTheirNode() {
        submitter
                .run(
                        project() + "mkdir -p ~/.config; " + RUN
                                + "-n 1 --on h1 sh -ec 'mkdir -p ~/.cache/tool ~/.config/tool; echo 1 >~/.cache/tool/a; echo 2 >~/.config/tool/b;"
                                + " echo 3 >~/.toolrc.new; mv ~/.toolrc.new ~/.toolrc; cat ~/.cache/tool/* ~/.config/tool/* ~/.toolrc'; ls -d ~/.cache/tool ~/.config/tool ~/.toolrc* 2>/dev/null || true")
                .printed("1", "2", "3");
    }

    @Test
    void anInputFromElsewhereIsAtItsOwnPathAndInTheJobsDirectory() {
        submitter
                .run(project() + "mkdir ../mesh; echo grid >../mesh/m; " + RUN
                        + "-n 1 --on h1 --input ../mesh sh -c 'cat ../mesh/m mesh/m; ls'; ls")
                .printed("grid", "grid");
    }

    @Test
    void aLargeInputIsSentOnceAndIsStillNeverStale() {
        String in = project();
        String sent = "cat /sys/class/net/eth0/statistics/tx_bytes";
        String job = in + RUN + "-n 2 --on h1,h3 cksum big";
        String sum = submitter.ok(in + "head -c 20000000 /dev/urandom >big; cksum big");
        long before = Long.parseLong(submitter.ok(sent));
        submitter.run(job).printed(sum, sum);
        long first = Long.parseLong(submitter.ok(sent));
        submitter.run(job).printed(sum, sum);

        assertThat(first - before).isLessThan(30_000_000);
        assertThat(Long.parseLong(submitter.ok(sent)) - first).isLessThan(1_000_000);
        submitter
                .run(
                        in + RUN
                                + "-n 2 --on h2,h1 sh -c 'if [ $POTLUCK_RANK = 0 ]; then until [ -e read ]; do sleep 0.01; done; printf new | dd of=$1 bs=1 seek=10000000 conv=notrunc status=none; touch changed;"
                                + " else exec <$1; dd bs=1000000 count=10 iflag=fullblock status=none >/dev/null; touch read; until [ -e changed ]; do sleep 0.01; done; head -c 3; fi' sh big")
                .printed("new");
    }

    @Test
    void onCopiesTwoNodesThatWriteOneFileFailTheJob() {
        submitter
                .run(project() + RUN + "--copy -n 3 sh -c 'echo x >>log'")
                .exited(125)
                .said("log was written on several nodes");
    }

    private Result atTerminal(String in, String command, String... turns) {
        return submitter.run(in + "/srv/lab/at-terminal "
                + Stream.concat(Stream.of(command), Stream.of(turns))
                        .map(word -> "'" + word.replace("'", "'\\''") + "'")
                        .collect(Collectors.joining(" ")));
    }

    @Test
    void manyRanksCauseOneQuestionAndOnlyAlwaysIsRemembered() {
        String in = project() + "echo 10 >params.txt; ";
        String job = RUN + "-n 3 sh -c 'cat <params.txt'";

        Result once = atTerminal(in, job, "[once/always/no]", "yes\\n", "type once", "once\\n")
                .succeeded();
        assertThat(once.out())
                .containsOnlyOnce("wants to")
                .containsPattern(
                        "rank [12] on h[13] wants to read ~/project\\d+/case/params.txt. Let the pool's nodes read ~/project\\d+/case, less");
        assertThat(once.lines()).filteredOn(line -> line.endsWith("10")).hasSize(3);
        assertThat(atTerminal(in, job, "[once/always/no]", "no\\n").exited(1).out())
                .contains("Permission denied")
                .containsOnlyOnce("was not allowed to read");
        atTerminal(in, job, "[once/always/no]", "\\x03").exited(130);
        atTerminal(in, job, "[once/always/no]", "a\\n").succeeded();
        submitter.run(in + job).printed("10", "10", "10");

        submitter.run(in + "potluck deny params.txt; " + job).exited(1).said("was not allowed to read");
        submitter.run(in + "potluck allow --forget params.txt . ; " + job).exited(125);
        submitter.run("potluck allow ~").refused(2, "whole home");
    }

    @Test
    void aQuestionTakesNoneOfTheJobsInputAndARankCannotPutOne() {
        String in = project() + "echo 10 >params.txt; ";
        // The user takes the rank's words for a question, and is in the middle of another line when the real one comes.
        String rank =
                "echo \"potluck: go on? [once/always/no]\"; sleep 1; printf \"\\033[8m\"; cat <params.txt; echo ready; head -3 | sed s/^/got:/";

        Result result = atTerminal(
                in,
                RUN + "-n 1 --on h1 sh -c '" + rank + "'",
                "go on?",
                "always\\nfir",
                "wants to read",
                "once\\n",
                "ready",
                "st\\nsecond\\n");
        assertThat(result.succeeded().lines()).containsSubsequence("got:always", "got:first", "got:second");
        assertThat(result.out()).containsPattern("\033\\[0m[^8]*potluck: rank 0 on h1");
        assertThat(submitter.json("potluck allow --list --json")).isEmpty();

        assertThat(atTerminal(
                                in,
                                "echo piped | " + RUN + "-n 1 --on h1 sh -c 'cat <params.txt; cat'",
                                "[once/always/no]",
                                "once\\n")
                        .succeeded()
                        .out())
                .contains("10", "piped");
    }

    @Test
    void inAnAllocationAStepAsksOrStopsAndTheShellGoesOn() {
        String in = project() + "echo 10 >../params.txt; ";
        String step = "srun sh -c \"cat <../params.txt\"";

        assertThat(atTerminal(
                                in,
                                "potluck alloc -n 1 --on h1 sh -c '" + step + " 2>/dev/null; echo status $?; " + step
                                        + "'",
                                "[once/always/no]",
                                "once\\n")
                        .succeeded()
                        .out())
                .containsSubsequence("status 125", "wants to read", "10");
    }

    @Test
    @Tag("full")
    void aQuestionThatNobodyAnswersStopsTheJobAfterAMinute() {
        Result result = atTerminal(project() + "echo 10 >params.txt; ", "potluck run -n 2 sh -c 'cat <params.txt'")
                .exited(125);
        assertThat(result.out()).contains("got no answer", "potluck allow ");
        assertThat(result.took()).isGreaterThan(Duration.ofSeconds(59));
    }
}
