package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import potluck.coordinator.kept.KeptRecords;
import potluck.platform.Fixtures;
import potluck.platform.host.SystemFiles;
import potluck.protocol.local.JobSummary;

/** Patient jobs whose processes go on while an agent of theirs restarts or crashes. */
class OutlivingOnAPoolTest extends OnAPool {
    private static final int LINES = 40;

    private PoolNode ash;
    private PoolNode birch;

    @BeforeEach
    void addNodes() throws IOException {
        ash = pool.add("ash", 1);
        birch = pool.add("birch", 1);
    }

    static Stream<Arguments> faults() {
        return Stream.of("ash", "birch").flatMap(node -> Stream.of(arguments(node, true), arguments(node, false)));
    }

    private String until(String file) {
        return "until [ -e " + ash.directory.resolve(file) + " ]; do sleep 0.05; done; ";
    }

    /** Notes its start, and prints half of its lines before the fault and the rest from the moment of the fault. */
    private String counting(String name) {
        return "echo %1$s >>%2$s; for i in $(seq %3$d); do [ $i != 20 ] || %4$s echo %1$s $i; sleep 0.02; done; echo %1$s >made.%1$s"
                .formatted(name, ash.directory.resolve("starts"), LINES, until("go"));
    }

    private static List<String> counted(String name) {
        return IntStream.rangeClosed(1, LINES).mapToObj(i -> name + " " + i).toList();
    }

    private List<String> lines(String file) throws IOException {
        return Files.readAllLines(ash.directory.resolve(file));
    }

    /** Once so many steps are known to have all their ranks. */
    private void strike(String node, boolean crashes, String job, int steps) throws IOException {
        Path records = ash.home.jobsDir().resolve(job).resolve(KeptRecords.DIRECTORY);
        TestPool.eventually(() -> assertThat(SystemFiles.list(records))
                .filteredOn(file -> file.toString().endsWith(".KeptStep"))
                .hasSize(steps));
        PoolNode victim = node.equals("ash") ? ash : birch;
        if (crashes) victim.crash();
        else victim.stopToRestart();
        Files.createFile(ash.directory.resolve("go"));
        victim.restart();
    }

    private void assertRanOnce(String job, String output, String... names) throws IOException {
        assertThat(ash.await(job))
                .extracting(JobSummary::exitCode, JobSummary::attempt)
                .containsExactly(0, 0);
        assertThat(lines("starts")).containsExactlyInAnyOrder(names);
        for (String name : names) {
            assertThat(lines(output.replace("%a", name)))
                    .filteredOn(line -> line.startsWith(name + " "))
                    .isEqualTo(counted(name));
            assertThat(lines("made." + name)).containsExactly(name);
        }
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aProgramGoesOnEvenIfItsFileHasGone(String node, boolean crashes) throws IOException {
        Path program = Fixtures.put(ash.directory, "prog", "#!/bin/sh\n" + counting("r$POTLUCK_RANK"));
        assertThat(program.toFile().setExecutable(true)).isTrue();
        String job = ash.start(List.of("--detach --no-software --patience 1m -n 2 --output out ./prog".split(" ")))
                .exits(0)
                .lines()
                .get(0);
        TestPool.eventually(() ->
                assertThat(ash.directory.resolve("starts")).exists().content().hasLineCount(2));
        Files.delete(program);
        strike(node, crashes, job, 1);
        assertRanOnce(job, "out", "r0", "r1");
    }

    @ParameterizedTest
    @MethodSource("faults")
    void anArraysTasksGoOnAndItsEarlierOnesStillComeBack(String node, boolean crashes) throws IOException {
        String quick = "if [ $POTLUCK_TASK -le 4 ]; then echo $POTLUCK_TASK >>" + ash.directory.resolve("quick")
                + "; sleep 0.3; touch early.$POTLUCK_TASK; exit; fi; ";
        String output = crashes ? "out.%a" : "out";
        String job = ash.detach("--patience 1m --array 1-8 --output " + output, quick + counting("$POTLUCK_TASK"));
        TestPool.eventually(() ->
                assertThat(ash.directory.resolve("starts")).exists().content().hasLineCount(2));
        strike(node, crashes, job, 2);
        assertRanOnce(job, output, "5", "6", "7", "8");
        assertThat(lines("quick")).containsExactlyInAnyOrder("1", "2", "3", "4");
        assertThat(ash.directory.toFile().list()).contains("early.1", "early.2", "early.3", "early.4");
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aScriptGoesOnWithItsStepAndThenStartsMore(String node, boolean crashes) throws IOException {
        String script = "echo begin\nsrun /bin/sh -c '" + counting("r$POTLUCK_RANK")
                + "'\necho status $?\nsrun /bin/sh -c 'echo next $SLURM_STEP_ID'";
        String job = ash.batch("--no-live --no-software -n 2 -o out", script)
                .exits(0)
                .lines()
                .get(0);
        strike(node, crashes, job, 2);
        assertRanOnce(job, "out", "r0", "r1");
        assertThat(lines("out"))
                .filteredOn(line -> !line.startsWith("r"))
                .containsExactly("begin", "status 0", "next 1", "next 1");
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aScriptThatIsBetweenStepsStartsTheNextWhenTheAgentIsBack(String node, boolean crashes) throws IOException {
        String step = "srun /bin/sh -c 'echo step $SLURM_STEP_ID'\n";
        String job = ash.batch("-n 2 -o out", step + "touch between\n" + until("go") + step)
                .exits(0)
                .lines()
                .get(0);
        TestPool.eventually(() -> assertThat(ash.directory.resolve("between")).exists());
        strike(node, crashes, job, 1);
        assertThat(ash.await(job))
                .extracting(JobSummary::exitCode, JobSummary::attempt)
                .containsExactly(0, 0);
        assertThat(lines("out")).containsExactly("step 0", "step 0", "step 1", "step 1");
    }

    @Test
    void aScriptNeverHearsThatAStepWasLostWithTheAgent() throws IOException {
        // No later agent can attach to a step whose input is still coming.
        String script = "echo try $POTLUCK_ATTEMPT\nsrun /bin/sh -c 'touch " + ash.directory.resolve("up") + "; "
                + until("go") + "' <fifo\necho status $?";
        String job = ash.batch("-n 2 -o out", "rm -f fifo; mkfifo fifo; { " + until("go") + "} >fifo &\n" + script)
                .exits(0)
                .lines()
                .get(0);
        TestPool.eventually(() -> assertThat(ash.directory.resolve("up")).exists());
        ash.crash();
        ash.restart();
        TestPool.eventually(() -> assertThat(lines("out")).contains("try 1"));
        Files.createFile(ash.directory.resolve("go"));
        assertThat(ash.await(job).exitCode()).isZero();
        assertThat(lines("out")).containsExactly("try 0", "try 1", "status 0");
    }
}
