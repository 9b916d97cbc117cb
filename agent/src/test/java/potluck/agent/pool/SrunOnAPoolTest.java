package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code srun} and a time limit do in a batch script. {@code LikeSlurmTest} holds the same against a real Slurm. */
class SrunOnAPoolTest extends OnAPool {
    private static final String TWO_BY_TWO = "-N 2 --ntasks-per-node 2";

    private PoolNode ash;

    @BeforeEach
    void addNodes() throws IOException {
        ash = pool.add("ash", 2);
        pool.add("birch", 2);
    }

    private List<String> output(int status, String options, String script) throws IOException {
        ash.batch("-W -o out " + options, script).exits(status);
        return Files.readAllLines(ash.directory.resolve("out")).stream()
                .filter(line -> !line.matches("potluck: .*|  .*"))
                .toList();
    }

    @Test
    void aStepIsToldItsOwnSizeAndSpreadsOverTheJobsNodes() throws IOException {
        assertThat(output(
                        0, TWO_BY_TWO, "srun -n 2 /bin/sh -c 'echo $POTLUCK_NODE $SLURM_NTASKS $SLURM_TASKS_PER_NODE'"))
                .containsExactlyInAnyOrder("ash 2 1(x2)", "birch 2 1(x2)");
    }

    @ParameterizedTest
    @CsvSource({
        TWO_BY_TWO + ", srun -N 2, 4",
        "-N 2, srun -N 2, 2",
        "-N 2 --exclusive, srun, 2",
        "-N 2 --exclusive, mpirun, 4",
        "-N 2 --exclusive, oshrun, 4",
        "-N 2 -n 3 --exclusive, mpirun, 3"
    })
    void aStepHasAsManyRanksAsUnderSlurm(String job, String launcher, int ranks) throws IOException {
        assertThat(output(0, job, launcher + " /bin/sh -c 'echo here'")).hasSize(ranks);
    }

    @Test
    void aFailedTaskEndsTheOthersOnlyWithK() throws IOException {
        String tasks =
                " /bin/sh -c 'case $SLURM_PROCID in 0) exit 3;; 1) exit 5;; esac; sleep 3.5; echo done'; echo $?";
        assertThat(output(0, TWO_BY_TWO, "srun" + tasks)).containsExactly("done", "done", "5");
        assertThat(output(0, TWO_BY_TWO, "srun -K" + tasks)).singleElement().isIn("3", "5");
    }

    @ParameterizedTest
    @CsvSource({"'', 3000000, 3000000", "-i 0, 3000000, 0", "-i none, 0, 0"})
    void inputGoesToEveryTaskUnlessToldOtherwise(String option, int first, int others) throws IOException {
        assertThat(output(0, TWO_BY_TWO, "head -c 3000000 /dev/zero | srun -l " + option + " wc -c"))
                .containsExactlyInAnyOrder("0: " + first, "1: " + others, "2: " + others, "3: " + others);
    }

    @Test
    void tasksThatDoNotReadTheirInputDoNotHoldUpTheOneThatDoes() throws IOException {
        Path go = ash.directory.resolve("go");
        String task = "if [ $SLURM_PROCID = 0 ]; then wc -c; touch %s; else until [ -e %1$s ]; do sleep 0.05; done; fi"
                .formatted(go);
        assertThat(output(0, TWO_BY_TWO, "head -c 3000000 /dev/zero | srun /bin/sh -c '" + task + "'"))
                .containsExactly("3000000");
    }

    @Test
    void norDoTasksThatHaveEnded() throws IOException {
        assertThat(
                        output(
                                0,
                                TWO_BY_TWO,
                                "head -c 3000000 /dev/zero | { sleep 0.5; srun /bin/sh -c '[ $SLURM_PROCID != 0 ] || wc -c'; }"))
                .containsExactly("3000000");
    }

    @Test
    void aStepIsToldOfItselfAndOfAVariableThatStaysBehind() throws IOException {
        ash.batch(
                        "-W -o out -N 2",
                        "export SORT_KEY=energy API_TOKEN=abc; srun ls >/dev/null; srun /bin/sh -c 'echo $SLURM_STEP_ID $SLURM_STEP_NODELIST ${SORT_KEY:-none}'")
                .exits(0);
        assertThat(ash.directory.resolve("out"))
                .content()
                .contains("1 ash,birch energy", "1 ash,birch none", "add --env SORT_KEY\n");
    }

    @Test
    void aJobThatIsOutOfTimeMayStillTidyUpOnEveryNode() throws IOException {
        String script = """
                trap 'wait; sleep 3; echo script; exit' TERM
                srun -o tasks /bin/sh -c "trap 'sleep 3; touch \\$POTLUCK_NODE; exit' TERM; sleep 100 & wait" &
                sleep 100 & wait""";
        assertThat(output(124, "-N 2 -t 0:03", script)).contains("script");
        assertThat(ash.directory.toFile().list()).contains("ash", "birch");
    }

    @Test
    void aScriptThatSaysItHasFinishedIsNotRunAgainAfterItsWarning() throws IOException {
        String script = "trap 'echo result >>results; touch $POTLUCK_FINISHED; exit 0' USR1; sleep 100 & wait";
        output(0, "-n 1 -t 0:20 --checkpoint-signal B:USR1@19s", script);
        assertThat(ash.directory.resolve("results")).hasContent("result\n");
    }

    @Test
    void eachTaskOfAnArrayHasAnIdOfItsOwnThatServesAsASeed() throws IOException {
        assertThat(output(0, "--array 0,1,9999999", "echo $SLURM_JOB_ID"))
                .hasSize(3)
                .doesNotHaveDuplicates()
                .allMatch(id -> Long.parseLong(id) <= Integer.MAX_VALUE);
    }
}
