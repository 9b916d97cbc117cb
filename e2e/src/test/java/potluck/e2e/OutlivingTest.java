package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Patient jobs of every kind, whose processes go on while an agent of theirs crashes or restarts. */
class OutlivingTest extends SharedPool {
    private static final int LINES = 50;
    /** Prints its name with each number, and leaves a file. */
    private static final String COUNT = "#!/bin/sh\nname=${POTLUCK_TASK:-r$POTLUCK_RANK}\n"
            + "for i in $(seq ${1:-%d}); do echo $name $i; sleep 0.1; done; echo $name >>made.$name\n".formatted(LINES);

    private String directory;

    @Override
    Lab form() {
        return Lab.pool(2);
    }

    @BeforeEach
    void makeDirectory() {
        directory = submitter.ok("mktemp -d -p ~");
        here("printf %s " + Guest.quoted(COUNT) + " >count; chmod +x count");
    }

    private String here(String script) {
        return submitter.ok("cd " + directory + "; " + script);
    }

    private String batch(String options, String script) {
        return here("printf '#!/bin/sh\\n%s\\n' " + Guest.quoted(script) + " >job.sh; potluck batch -n 2 -o out "
                + options + " job.sh");
    }

    private void awaitLines(String files, String... lines) {
        Lab.eventually(
                30,
                () -> assertThat(here("cat " + files + " 2>/dev/null || true").lines())
                        .contains(lines));
    }

    /** Host 1 is the worker. */
    private void strike(int number, String fault) {
        Host host = lab.host(number);
        host.ok(fault.equals("crash") ? "kill -KILL " + host.agent() + "; sleep 1; potluck start" : "potluck restart");
    }

    private void succeeds(String job, int attempt) {
        assertThat(submitter.run("timeout 60 potluck wait " + job).status())
                .as(() -> submitter
                        .run("potluck why " + job + "; potluck logs " + job + " 2>&1 >/dev/null")
                        .out())
                .isZero();
        assertThat(submitter.lastJob().get("attempt").asInt()).isEqualTo(attempt);
        Lab.awaitPool(2, lab.hosts);
    }

    private void ranOnce(String name, String output, int lines) {
        assertThat(here("grep '^" + name + " ' " + output).lines())
                .containsExactlyElementsOf(IntStream.rangeClosed(1, lines)
                        .mapToObj(i -> name + " " + i)
                        .toList());
        assertThat(here("cat made." + name)).isEqualTo(name);
    }

    @Test
    void aProgramGoesOnEvenIfItsFileHasGone() {
        String job = here("potluck run --detach --copy --no-software --patience 1m -n 2 --output out ./count");
        awaitLines("out", "r0 2", "r1 2");
        here("rm count");
        strike(2, "crash");
        succeeds(job, 0);
        List.of("r0", "r1").forEach(rank -> ranOnce(rank, "out", LINES));
    }

    @ParameterizedTest
    @CsvSource({
        "2, crash, out.%a, --copy --no-software",
        "2, restart, out, --copy --no-software",
        "1, crash, out, --copy --no-software",
        "1, restart, out.%a, --copy --no-software",
        "2, crash, out, ''",
        "1, restart, out.%a, ''"
    })
    void anArraysTasksGoOnAndTheFilesOfItsEarlierOnesComeBack(int host, String fault, String output, String files) {
        here("printf %s "
                + Guest.quoted("#!/bin/sh\ncase $POTLUCK_TASK in 5 | 6) exec ./count;; esac; exec ./count 3\n")
                + " >task; chmod +x task");
        String job = here("potluck run --detach " + files + " --patience 1m --array 1-8 --input count --output "
                + output + " ./task");
        awaitLines("out*", "5 2", "6 2");
        strike(host, fault);
        succeeds(job, 0);
        assertThat(here("potluck logs " + job + " 2>/dev/null | sort | uniq -d"))
                .isEmpty();
        for (int task = 1; task <= 8; task++)
            ranOnce("" + task, output.replace("%a", "" + task), task == 5 || task == 6 ? LINES : 3);
    }

    @ParameterizedTest
    @CsvSource({
        "2, crash, --copy --no-software",
        "2, restart, --copy --no-software",
        "1, crash, --copy --no-software",
        "1, restart, --copy --no-software",
        "2, crash, ''",
        "1, crash, ''",
        "2, restart, --no-live --network overlay"
    })
    void aScriptGoesOnWithItsStepAndThenStartsMore(int host, String fault, String options) {
        String job = batch(options, "echo begin; srun ./count; echo status $?; srun sh -c 'echo next $SLURM_STEP_ID'");
        awaitLines("out", "r0 2", "r1 2");
        strike(host, fault);
        succeeds(job, 0);
        List.of("r0", "r1").forEach(rank -> ranOnce(rank, "out", LINES));
        assertThat(here("grep -v ^r out").lines()).containsExactly("begin", "status 0", "next 1", "next 1");
    }

    @ParameterizedTest
    @CsvSource({"2, crash", "1, crash", "1, restart"})
    void aLiveScriptBetweenItsStepsStartsTheNextWhenTheAgentIsBack(int host, String fault) {
        String step = "srun sh -c 'echo step $SLURM_STEP_ID; echo x >>steps.$SLURM_PROCID'; ";
        String job = batch("", step + "echo between; sleep 1.5; " + step);
        awaitLines("out", "between");
        strike(host, fault);
        succeeds(job, 0);
        assertThat(here("cat out steps.1").lines())
                .containsExactly("step 0", "step 0", "between", "step 1", "step 1", "x", "x");
    }

    @Test
    void filesLocksAndSoftwareOutliveEitherAgentAndEachChangeIsMadeOnce() {
        here("cp /srv/lab/churn.py .");
        String job = here("potluck run --detach --patience 1m -n 2 --output out --error err ./churn.py");
        awaitLines("out", "ready 0", "ready 1");
        for (int strike = 0; strike < (Boolean.getBoolean("potluck.full") ? 16 : 4); strike++) {
            strike(1 + strike % 2, strike == 2 ? "restart" : "crash");
            String turn = here("tail -1 1/slow");
            Lab.eventually(
                    30,
                    () -> assertThat(here("tail -1 1/slow"))
                            .as(() -> here("potluck why " + job + "; cat err"))
                            .isNotEqualTo(turn));
            assertThat(
                            here(
                                    "python3 -c \"import fcntl; fcntl.lockf(open('1/locked', 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)\" 2>&1 || true"))
                    .contains("BlockingIOError");
        }
        here("touch stop");

        succeeds(job, 0);
        assertThat(here("cat out").lines()).containsExactlyInAnyOrder("ready 0", "ready 1", "exact 0 1", "exact 1 1");
        assertThat(here("readlink potluck-" + job + "/h1/1/link; ls -A 1").lines())
                .containsExactly("log", "latest", "locked", "log", "many", "mapped", "slow");
        lab.hosts.forEach(host -> Lab.eventually(
                10,
                () -> assertThat(host.ok("pgrep -fc 'potluck-native (files|network)' || true"))
                        .isEqualTo("0")));
    }

    @ParameterizedTest
    @CsvSource({
        "1, --network overlay, openmpi",
        "2, --network overlay, mpich",
        "1, --shared-dir, mpich",
        "2, --shared-dir, openmpi"
    })
    void aJobOnTheOverlayOrInASharedDirectoryGoesOn(int host, String options, String mpi) {
        Steady job = Steady.submit(submitter, "-n 2 --patience 1m " + options, mpi, 100)
                .awaitProgress();

        strike(host, "crash");

        job.succeeds().isExact(2);
        assertThat(job.attempt()).isZero();
        Lab.awaitPool(2, lab.hosts);
    }

    @ParameterizedTest
    @CsvSource({"1, mpich5", "2, mpich5", "1, openmpi", "2, openmpi"})
    @Tag("conda")
    void aJobSpawnsBeforeAndAfter(int host, String mpi) {
        String job = batch(
                "",
                "UCX_LOG_LEVEL=error OMPI_MCA_rmaps_base_oversubscribe=1 mpiexec -n 1 /srv/lab/boss." + mpi + " go");
        awaitLines("out", "spawned");

        strike(host, "crash");
        here("touch go");

        succeeds(job, 0);
        assertThat(here("cat out").lines()).containsExactly("spawned", "got 9");
    }

    @Test
    void aScriptNeverHearsOfAStepThatWasLostWithTheAgent() {
        String job = batch("", "echo try $POTLUCK_ATTEMPT; (sleep 3; echo) | srun ./count 20; echo status $?");
        awaitLines("out", "r0 2", "r1 2");

        // Nothing would tell the next agent how much of the step's input has been read.
        strike(2, "crash");
        succeeds(job, 1);
        assertThat(here("grep -v ^r out").lines()).containsExactly("try 0", "try 1", "status 0");
    }

    @Test
    void whatOthersHaveAddedToAJobsOutputFileStays() {
        String job = batch("--append", "echo one; echo two >>out; sleep 4; echo four");
        awaitLines("out", "two");
        here("sleep 0.5; echo three >>out");
        strike(2, "crash");
        succeeds(job, 0);
        assertThat(here("cat out").lines()).containsExactlyInAnyOrder("one", "two", "three", "four");
    }

    @Test
    void tasksWhoseFilesWereLostWithTheAgentRunAgainButPrintOnce() {
        String job = here(
                "potluck run --detach --copy --on h1 --array 1-3 --output out sh -c 'echo $POTLUCK_TASK | tee made.$POTLUCK_TASK; [ $POTLUCK_TASK != 3 ] || sleep 3'");
        awaitLines("out", "3");
        strike(2, "crash");
        succeeds(job, 0);
        assertThat(here("cat made.*; grep '^[12]' out").lines()).containsExactly("1", "2", "3", "1", "2");
    }

    @Test
    void aTaskThatHasEndedDoesNotHoldUpAnothersInput() {
        here("seq 200000 >in");
        succeeds(batch("", "srun sh -c '[ $SLURM_PROCID != 0 ] || wc -l' <in"), 0);
        assertThat(here("cat out")).isEqualTo("200000");
    }
}
