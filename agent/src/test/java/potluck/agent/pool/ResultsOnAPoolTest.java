package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.agent.pool.TestPool.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import potluck.coordinator.output.SavedLog;
import potluck.platform.Fixtures;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;

/** No result is lost, and status 0 means that all were delivered. */
class ResultsOnAPoolTest extends OnAPool {
    private PoolNode ash;
    private PoolNode birch;

    @BeforeEach
    void addNodes() throws IOException {
        ash = pool.add("ash", 0);
        birch = pool.add("birch", 1);
    }

    private Path record(String job) {
        return ash.home.jobsDir().resolve(job);
    }

    private Path keptOnBirch() {
        return birch.home.cacheDir().resolve("v1/kept");
    }

    /** Its rank writes "answer", and ends when stdin does. */
    private RunningCommand startWriter(int status) throws IOException {
        return ash.start("-n 1", "echo 42 >answer; echo up; cat; exit " + status)
                .prints("up\n");
    }

    @Test
    void appendingToAFileThatDidNotTravelIsPointedOut() throws IOException {
        Fixtures.put(ash.directory, "log.csv", "old\n");
        // A file's time moves in ticks, and only a file that is surely older than the job is replaced.
        ash.run("-n 1", "sleep 0.1");

        RunningCommand job = ash.start("-n 1", "echo new >>log.csv").exits(0);
        Path older = record(ash.jobs().stream()
                        .max(Comparator.comparingLong(JobSummary::submitted))
                        .orElseThrow()
                        .id()
                        .value())
                .resolve("replaced/log.csv");
        assertThat(job.errors()).contains("never had yours", older.toString(), "--input log.csv");
        assertThat(older).hasContent("old");
    }

    @Test
    void aWorkerKeepsNothingThatTheSubmitterStored() {
        Path scratch = Path.of(ash.run("-n 1", "echo 42 >answer; pwd -P").get(0));

        eventually(() -> assertThat(scratch).doesNotExist());
        assertThat(keptOnBirch()).doesNotExist();
        assertThat(ash.directory.toFile().list()).containsExactly("answer");
    }

    @Test
    void aRenamedDirectoryFailsTheJobAndItsResultsOutliveThePruningOfRecords() throws IOException {
        RunningCommand job = startWriter(0);
        String id = ash.jobs().get(0).id().value();
        Path renamed = Files.move(ash.directory, ash.directory.resolveSibling("renamed"));
        job.process.getOutputStream().close();

        Path kept = record(id).resolve("undelivered/attempt-1");
        job.exits(125).says("not all of the job's results were delivered").says(kept.toString());
        assertThat(ash.await(id).exitCode()).isEqualTo(125);
        assertThat(ash.directory).doesNotExist();

        Files.move(renamed, ash.directory);
        addFiveHundredRecords();
        assertThat(ash.jobs()).hasSize(501).anyMatch(each -> each.id().value().equals(id));
        assertThat(kept.resolve("birch/answer")).hasContent("42");
    }

    @Test
    void aJobThatFailedAnywayKeepsItsStatusAndSaysWhereItsResultsAre() throws IOException {
        RunningCommand job = startWriter(3);
        Files.move(ash.directory, ash.directory.resolveSibling("renamed"));
        job.process.getOutputStream().close();

        job.exits(3).says("not all of the job's results were delivered").says("undelivered/attempt-1");
    }

    @Test
    void aWorkerKeepsWhatTheSubmitterCouldNotStore() throws IOException {
        RunningCommand job = startWriter(0);
        Files.createFile(record(ash.jobs().get(0).id().value()).resolve("undelivered"));
        Files.move(ash.directory, ash.directory.resolveSibling("renamed"));
        job.process.getOutputStream().close();

        job.exits(125).says("answer from birch did not come back");
        eventually(() -> assertThat(keptOnBirch()).isNotEmptyDirectory());
        Path kept = keptOnBirch().resolve(keptOnBirch().toFile().list()[0]);
        assertThat(kept.resolve("answer")).hasContent("42");
        assertThat(job.errors()).contains("birch keeps its copy for 30 days, in " + kept);
    }

    @Test
    void aDetachedJobThatLeftAFileBehindHasFailed() {
        String deep = ("d".repeat(200) + "/").repeat(16);
        String id = ash.detach("-n 1", "mkdir -p " + deep + "; echo 42 >" + deep + "answer");

        assertThat(ash.await(id).exitCode()).isEqualTo(125);
        assertThat(ash.why(id).toString()).contains("its path is too long", "birch keeps its copy");
    }

    @Test
    void aRetryDoesNotStartOnTheFilesOfTheLostAttempt() throws IOException {
        PoolNode cedar = pool.add("cedar", 1);
        cedar.call(new Request.Pause(false), Long.class);
        RunningCommand job = ash.start(
                        "-n 1 --retries 1 --input .",
                        "ls -d time* 2>&-; echo half >time-$POTLUCK_NODE; echo up; [ $POTLUCK_NODE = cedar ] || sleep 200")
                .prints("up\n");
        String id = ash.jobs().get(0).id().value();
        cedar.call(new Request.Resume(), Status.class);
        birch.call(new Request.Pause(true), Long.class);

        assertThat(job.exits(0).says("starts again from the beginning").lines()).containsExactly("up");
        assertThat(ash.directory.toFile().list()).containsExactlyInAnyOrder("time-cedar", "potluck-" + id);
        assertThat(ash.directory.resolve("potluck-" + id + "/attempt-1/birch/time-birch"))
                .hasContent("half");
    }

    @Test
    void afterACrashTheUserIsToldOfResultsThatHadArrived() throws IOException {
        startWriter(0);
        String id = ash.jobs().get(0).id().value();
        Path incoming = Files.createDirectory(ash.directory.resolve("potluck-" + id + ".incoming-1"));
        // The record is put back as a crash would have left it.
        byte[] journal = Files.readAllBytes(record(id).resolve("journal"));
        byte[] summary = Files.readAllBytes(record(id).resolve("record.json"));
        ash.stop();
        Files.write(record(id).resolve("journal"), journal);
        Files.write(record(id).resolve("record.json"), summary);
        ash.restart();

        assertThat(ash.why(id).toString()).contains("results that had arrived", incoming.toString());
    }

    private void addFiveHundredRecords() throws IOException {
        String later = ash.detach("-n 1", "true");
        ash.await(later);
        ash.stop();
        String summary = Files.readString(record(later).resolve("record.json"));
        for (int i = 0; i < 501; i++) {
            String copy = "%08x".formatted(i);
            Files.writeString(Files.createDirectory(record(copy)).resolve("record.json"), summary.replace(later, copy));
        }
        ash.restart();
    }

    @Test
    void theOnlyCopyOfAFileOrOfOutputOutlivesLaterJobsForThirtyDays() throws IOException {
        Fixtures.put(ash.directory, "answer", "old");
        ash.run("-n 1", "sleep 0.1");
        String replacing = ash.detach("-n 1", "echo new >answer");
        String printing = ash.detach("-n 1", "echo precious");
        ash.await(replacing);
        ash.await(printing);

        addFiveHundredRecords();
        assertThat(ash.jobs()).extracting(job -> job.id().value()).hasSize(502).contains(replacing, printing);
        assertThat(record(replacing).resolve("replaced/answer")).hasContent("old");

        ash.stop();
        Path file = record(replacing).resolve("record.json");
        long longAgo = System.currentTimeMillis() - Duration.ofDays(31).toMillis();
        Files.writeString(file, Files.readString(file).replaceFirst("\"ended\":\\d+", "\"ended\":" + longAgo));
        ash.restart();
        eventually(() -> assertThat(record(replacing)).doesNotExist());
        assertThat(record(printing)).exists();
    }

    @Test
    void aDetachedJobKeepsAllItsOutput() throws Exception {
        String id = ash.detach("-n 1", "head -c 30000000 /dev/zero");

        assertThat(ash.await(id).exitCode()).isZero();
        assertThat(SavedLog.replay(record(id)).stream()
                        .filter(frame -> frame.startsWith("1"))
                        .mapToInt(frame -> frame.length() - 1)
                        .sum())
                .isEqualTo(30_000_000);
    }

    @Test
    void aDetachedJobWhoseOutputCannotBeKeptFails() throws IOException {
        Path go = birch.directory.resolve("go");
        String id = ash.detach("--copy -n 1", "until [ -e " + go + " ]; do sleep 0.05; done; echo precious");
        Files.createSymbolicLink(record(id).resolve("output.0"), Path.of("/dev/full"));
        Files.createFile(go);

        assertThat(ash.await(id).exitCode()).isEqualTo(125);
        assertThat(ash.why(id).toString()).contains("cannot keep all of the job's output");
    }
}
