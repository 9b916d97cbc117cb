package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.agent.pool.TestPool.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import potluck.platform.Fixtures;
import potluck.protocol.local.Guest;
import potluck.protocol.local.Request;

/** Files that go out with a job, and come back. */
class JobFilesOnAPoolTest extends OnAPool {
    @Test
    void aFileEditedWhileTheJobWaitsIsNotReplaced() throws IOException, InterruptedException {
        PoolNode ash = pool.add("ash", 0);
        pool.add("birch", 1);
        Path notes = Fixtures.put(ash.directory, "notes", "old");
        String first = ash.detach("-n 1", STAY);
        String second = ash.detach("-n 1", "printf remote >notes");
        // A file's time moves in ticks.
        Thread.sleep(100);
        Files.writeString(notes, "edited");
        ash.cancel(first);

        assertThat(ash.await(second).exitCode()).isEqualTo(125);
        assertThat(notes).hasContent("edited");
        assertThat(ash.directory.resolve("potluck-" + second + "/birch/notes")).hasContent("remote");
    }

    @Test
    void manySmallFilesArriveIntactAndAreNotSentTwice() throws IOException {
        int workers = Boolean.getBoolean("potluck.full") ? 8 : 2;
        PoolNode ash = pool.add("ash", 1);
        for (int i = 0; i < workers; i++) pool.add("worker" + i, 1);
        String sum = "cat data/* | sha256sum";
        String before = ash.run(
                        "-n 1", "mkdir data; head -c 5000000 /dev/urandom | split -b 1000 -a 4 - data/x; " + sum)
                .get(0);
        String options = "-v --each-node --input data";
        String check = "ls data | wc -l; " + sum;

        assertThat(ash.run(options, check)).hasSize(2 * (workers + 1)).containsOnly("5000", before);
        ash.start(options, check).exits(0).says("files: 0 B sent");
        // Of the same size and date, so only its content tells.
        String changed = ash.run(
                        "-n 1",
                        "cp -p data/xaaaa was; head -c 1000 /dev/zero >data/xaaaa; touch -r was data/xaaaa; " + sum)
                .get(0);
        assertThat(ash.run(options, check)).containsOnly("5000", changed);
    }

    @Test
    void aResultInAWorkersHomeIsNamedAndACacheIsNot() throws IOException {
        PoolNode ash = pool.add("ash", 0);
        pool.add("birch", 1);

        ash.start("-n 1", "mkdir ~/out; echo 42 >~/out/answer")
                .exits(0)
                .says("birch wrote ~/out/answer, which does not come back");
        assertThat(ash.start("--copy -n 1", "mkdir ~/.cache; echo 1 | tee ~/.cache/fonts ~/.history $TMPDIR/part")
                        .exits(0)
                        .errors())
                .isEmpty();
    }

    @Test
    void aWorkerLetsGoOfAJobOnceItsResultsHaveArrived() throws IOException {
        PoolNode ash = pool.add("ash", 0);
        PoolNode birch = pool.add("birch", 1);
        Path scratch = Path.of(ash.run("-n 1", "echo 42 >answer; pwd -P").get(0));

        assertThat(ash.directory.resolve("answer")).hasContent("42");
        assertThat(scratch).startsWithRaw(birch.home.cacheDir());
        eventually(() -> assertThat(scratch).doesNotExist());
        eventually(() -> assertThat(birch.call(new Request.ListGuests(), Guest[].class))
                .singleElement()
                .matches(guest -> guest.ended() != null));
    }

    @Test
    void aWorkerThatLacksTheInterpreterIsLeftOutOrNamed() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        pool.add("birch", 1);
        Files.copy(Path.of("/bin/sh"), ash.directory.resolve("python9"));

        assertThat(ash.start(List.of("--each-node", "./python9", "-c", NODE))
                        .exits(0)
                        .says("leaving out birch")
                        .lines())
                .containsExactly("ash");
        ash.start(List.of("-n", "2", "./python9", "-c", NODE)).exits(125).says("on birch: it has no python9");
    }
}
