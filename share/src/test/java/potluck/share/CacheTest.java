package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.Failure;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.Timeouts;
import potluck.share.store.Store;

class CacheTest extends ShareFixture {
    private TestNode ash;

    @BeforeEach
    void start() {
        ash = node("ash");
    }

    private PublishedJob jobWithOnePiece(TestNode submitter, int seed) throws IOException {
        writeRandom(temp.resolve("job" + seed + "/data"), PIECE, seed);
        return submitter.submit(temp.resolve("job" + seed));
    }

    private long fetched(TestNode worker, PublishedJob job) {
        try (ReceivedJob got = worker.receive(job, ash)) {
            return got.fetchedBytes();
        }
    }

    @Test
    void leastRecentlyUsedGoesFirst() throws IOException {
        TestNode birch = node("birch", PIECE * 5L / 2, null, Timeouts.DEFAULT);
        PublishedJob one = jobWithOnePiece(ash, 1);
        PublishedJob two = jobWithOnePiece(ash, 2);
        for (PublishedJob job : List.of(one, two, one, jobWithOnePiece(ash, 3))) fetched(birch, job);

        assertThat(fetched(birch, one)).isZero();
        assertThat(fetched(birch, two)).isGreaterThanOrEqualTo(PIECE);
    }

    @Test
    void filesInUseOutliveTheLimitAndThenGo() throws IOException {
        TestNode tight = node("tight", 0, null, Timeouts.DEFAULT);
        TestNode birch = node("birch", 0, null, Timeouts.DEFAULT);
        PublishedJob job = jobWithOnePiece(tight, 1);
        jobWithOnePiece(tight, 2).close();

        ReceivedJob running = birch.receive(job, tight);
        fetched(birch, jobWithOnePiece(ash, 3));
        assertThat(running.root("work").resolve("data")).hasSameBinaryContentAs(temp.resolve("job1/data"));

        running.close();
        job.close();
        assertThat(filesIn(birch.settings.cacheDir())).containsExactly("v1/area");
        assertThat(filesIn(tight.settings.cacheDir().resolve("v1/store"))).isEmpty();
    }

    @Test
    void writingInTheWorkingDirectoryLeavesTheCacheAlone() throws IOException {
        write(cwd.resolve("in"), "original");
        ReceivedJob got = node("birch").receive(ash.submit(cwd), ash);
        write(got.workDir().resolve("in"), "scribble");

        assertThat(got.root("work").resolve("in")).hasContent("original");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rewrite", "chmod", "delete", "add", "replace", "link"})
    void whatAJobDidToTheCacheIsMendedForTheNext(String damage) throws IOException {
        write(cwd.resolve("lib/a"), "original");
        Path outside = write(temp.resolve("outside/a"), "not ours");
        TestNode birch = node("birch");
        PublishedJob job = ash.submit(cwd);
        try (ReceivedJob careless = birch.receive(job, ash)) {
            Path file = careless.root("work").resolve("lib/a");
            switch (damage) {
                case "rewrite" -> {
                    FileTime time = Files.getLastModifiedTime(file);
                    settle(file);
                    Disk.chmod(file, 0644);
                    Disk.chmod(Files.setLastModifiedTime(write(file, "tampered"), time), 0444);
                }
                case "chmod" -> Disk.chmod(file, 0);
                case "add" -> write(file.resolveSibling("extra"), "x");
                default -> Files.delete(file);
            }
            if (damage.equals("replace")) write(file, "tampered");
            if (damage.equals("link")) {
                Files.delete(file.getParent());
                Files.createSymbolicLink(file.getParent(), outside.getParent());
            }
        }

        Path root = birch.receive(job, ash).root("work");
        assertThat(filesIn(root)).containsExactly("lib/a");
        assertThat(root.resolve("lib/a")).hasContent("original");
        assertThat(mode(root.resolve("lib/a"))).isEqualTo(0444);
        assertThat(outside).hasContent("not ours");
    }

    @Test
    void restartKeepsGoodFilesAndDropsTheRest() throws IOException {
        writeRandom(cwd.resolve("good"), 3 * PIECE, 1);
        writeRandom(cwd.resolve("cut"), PIECE, 2);
        PublishedJob job = ash.submit(cwd);
        ReceivedJob crashed = node("birch").receive(job, ash);
        Disk.chmod(crashed.root("work").resolve("cut"), 0644);
        write(crashed.root("work").resolve("cut"), "half");
        Disk.chmod(Files.createDirectory(crashed.workDir().resolve("locked")), 0);

        TestNode restarted = node("birch");
        assertThat(crashed.workDir()).doesNotExist();
        ReceivedJob got = restarted.receive(job, ash);
        assertThat(got.fetchedBytes()).isEqualTo(PIECE);
        assertThat(got.workDir().resolve("cut")).hasSameBinaryContentAs(cwd.resolve("cut"));
    }

    @Test
    void hostfileOutlivesItsJobAndTheAgentUntilItIsForgotten() throws IOException {
        PublishedJob job = ash.submit(cwd);
        job.close();
        TestNode restarted = node("ash");
        assertThat(job.hostfile()).hasContent(TestNode.HOSTFILE);

        restarted.share.forget(write(cwd.resolve("jobs/j/hostfile"), "the user's"));
        restarted.share.forget(job.hostfile());
        assertThat(job.hostfile().getParent()).doesNotExist();
        assertThat(cwd.resolve("jobs/j/hostfile")).exists();
    }

    @Test
    void fullDiskIsCalledThat() {
        Failure failure = failureOf(() -> {
            try {
                new Store(temp.resolve("store"), ROOMY, TestNode.CLOCK).makeRoom(Long.MAX_VALUE / 2);
            } catch (IOException e) {
                throw Failures.writing("cannot store the job's files", temp, e);
            }
        });
        assertThat(failure.cause()).contains("the disk that holds " + temp + " is full", "needed");
    }

    @Test
    void cacheThatCannotBeMadeIsAFailure() throws IOException {
        write(temp.resolve("birch/cache"), "a file");
        assertThat(failureOf(() -> node("birch")).problem()).isEqualTo("cannot open the cache");
    }
}
