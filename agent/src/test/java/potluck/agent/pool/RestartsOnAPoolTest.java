package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.Fixtures;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Tenure;

/** What comes back from the journal. */
class RestartsOnAPoolTest extends OnAPool {
    private static final String UNTIL_GO = "until [ -e go ]; do sleep 0.05; done; ";

    private static void restart(PoolNode node, boolean crashes) throws IOException {
        if (crashes) node.crash();
        else node.stop();
        node.restart();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void waitingJobsAndTheirDependenciesComeBackAndRunOnce(boolean crashes) throws IOException {
        PoolNode ash = pool.add("ash", 1);
        String done = ash.detach("-n 1", "echo done >>ran");
        ash.await(done);
        String first =
                ash.batch("-n 2 -o out", "echo first >>ran").exits(0).lines().get(0);
        String second = ash.detach("-n 1 --after " + first + " --after " + done, "echo second >>ran");
        Files.writeString(ash.directory.resolve("job.sh"), "#!/bin/sh\necho edited >>ran\n");

        restart(ash, crashes);
        assertThat(ash.jobs()).extracting(JobSummary::state).containsExactly("done", "waiting", "waiting");
        pool.add("birch", 1);

        assertThat(ash.await(second).exitCode()).isZero();
        assertThat(ash.directory.resolve("ran")).hasContent("done\nfirst\nsecond\n");
    }

    @Test
    void aRunningJobStartsAgainUnlessItMustNot() throws IOException {
        PoolNode ash = pool.add("ash", 2);
        String again = ash.detach("-n 1 --output out", "echo try $POTLUCK_ATTEMPT; " + UNTIL_GO + "true");
        String once = ash.detach("-n 1 --no-requeue", "echo once >>ran; exec sleep 200");
        TestPool.eventually(() -> assertThat(ash.directory.resolve("ran")).exists());
        TestPool.eventually(
                () -> assertThat(ash.directory.resolve("out")).exists().hasContent("try 0\n"));

        restart(ash, false);
        Files.createFile(ash.directory.resolve("go"));

        assertThat(ash.await(again))
                .extracting(JobSummary::exitCode, JobSummary::attempt)
                .containsExactly(0, 1);
        assertThat(ash.directory.resolve("out")).hasContent("try 0\ntry 1\n");
        assertThat(ash.await(once).exitCode()).isEqualTo(75);
        assertThat(ash.directory.resolve("ran")).hasContent("once\n");
    }

    @Test
    void anArrayGoesOnWithTheTasksThatHadNotEnded() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        String id = ash.detach(
                "--array 1-6",
                "echo $POTLUCK_TASK >>ran; [ $POTLUCK_TASK != 2 ] || exit 3; [ $POTLUCK_TASK != 4 ] || { " + UNTIL_GO
                        + "}");
        TestPool.eventually(
                () -> assertThat(ash.directory.resolve("ran")).exists().hasContent("1\n2\n3\n4\n"));

        restart(ash, false);
        Files.createFile(ash.directory.resolve("go"));

        assertThat(ash.await(id).failure().remedy()).endsWith("--array 2");
        assertThat(ash.directory.resolve("ran")).hasContent("1\n2\n3\n4\n4\n5\n6\n");
    }

    @Test
    void aJournalThatWasCutOffAndARecordThatWasLostLoseNoJob() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        String id = ash.detach("-n 2", "[ $POTLUCK_RANK = 1 ] || echo ran >>ran");
        ash.crash();
        Path record = ash.home.jobsDir().resolve(id);
        Files.writeString(record.resolve("journal"), "\n{\"type\":\"Reser", StandardOpenOption.APPEND);
        Files.writeString(record.resolve("record.json"), "");

        ash.restart();
        pool.add("birch", 1);

        assertThat(ash.await(id).exitCode()).isZero();
        assertThat(ash.directory.resolve("ran")).hasContent("ran\n");
    }

    @Test
    void aJobAvoidsANodeWhoseHoursEndBeforeItsTime() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        java.time.LocalTime now = java.time.LocalTime.now(java.time.ZoneId.systemDefault())
                .truncatedTo(java.time.temporal.ChronoUnit.MINUTES);
        ash.stop();
        ash.start(new StartRequest(
                null, null, Map.of("when", List.of(now.minusHours(1) + "-" + now.plusHours(1))), Tenure.UNLIMITED));

        ash.run("-n 1 --time 30m", "true");
        ash.start("-n 1 --time 2h --wait 2s", "true").exits(75).says("lent for less time than its --time asks");
    }

    @Test
    void aWaitingJobKeepsTheSettingsOfItsSubmission() throws IOException {
        PoolNode ash = pool.add("ash", 0);
        Files.writeString(ash.directory.resolve("list"), "1-2");
        String id = ash.detach("--array @list", "echo ran >out.$POTLUCK_TASK");
        ash.stop();
        Files.writeString(ash.home.settingsFile(), "live = true\n", StandardOpenOption.APPEND);
        Files.delete(ash.directory.resolve("list"));

        ash.restart();
        pool.add("birch", 1);

        assertThat(ash.await(id).nodes()).extracting(JobSummary.Place::files).containsExactly("staged");
        assertThat(ash.directory.toFile().list()).containsExactlyInAnyOrder("out.1", "out.2");
    }

    @Test
    void aJournalOfVersionOneGivesItsJobNoMoreThanItsWordsAskedFor() throws IOException {
        PoolNode ash = pool.add("ash", 0);
        ash.stop();
        Files.writeString(ash.home.settingsFile(), "live = true\n", StandardOpenOption.APPEND);
        Fixtures.put(ash.home.jobsDir(), "0a1b2c3d/journal", """

                {"type":"Accepted","invocation":{"verb":"RUN","arguments":["--detach","--array","@gone","/bin/sh","-c","echo ran >out.$POTLUCK_TASK"],\
                "directory":"%s","environment":{"PATH":"/nowhere"},"umask":18,"stack_bytes":8388608,"core_bytes":0,"terminal":true,"piped_input":false}}
                {"type":"Detached","submitted":1790000000000,"script":null,"tasks":"1-2%%2"}""".formatted(ash.directory.toUri()));

        ash.restart();
        pool.add("birch", 1);

        assertThat(ash.await("0a1b2c3d").nodes())
                .extracting(JobSummary.Place::files)
                .containsExactly("staged");
        assertThat(ash.directory.toFile().list()).containsExactlyInAnyOrder("out.1", "out.2");
    }
}
