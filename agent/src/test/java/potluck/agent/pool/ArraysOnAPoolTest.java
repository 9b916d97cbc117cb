package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import potluck.core.array.TaskCounts;
import potluck.protocol.local.JobSummary;

class ArraysOnAPoolTest extends OnAPool {
    @Test
    void everyTaskRunsOnceAndTheFailedOnesCanBeGivenBack() throws IOException {
        PoolNode ash = pool.add("ash", 2);
        pool.add("birch", 2);
        String script = "echo $POTLUCK_TASK; case $POTLUCK_TASK in 7|1[123]) exit 4; esac";

        RunningCommand all = ash.start("--array 1-200", script).exits(4).says("4 of 200 tasks failed");

        assertThat(all.lines())
                .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(1, 200)
                        .mapToObj(Integer::toString)
                        .toList());
        assertThat(ash.jobs())
                .singleElement()
                .extracting(JobSummary::tasks)
                .isEqualTo(new TaskCounts(200, 0, 0, 0, 196, 4));
        String again = all.errors().replaceFirst("(?s).*again with (--array \\S+).*", "$1");
        assertThat(ash.run(again, "echo $POTLUCK_TASK")).containsExactlyInAnyOrder("7", "11", "12", "13");
    }

    @Test
    void noMoreRunAtOnceThanTheListAllows() throws IOException {
        PoolNode ash = pool.add("ash", 4);
        List<String> lines = ash.run("--array 1-12%2", "echo 1; sleep 0.2; echo -1");
        int running = 0;
        int most = 0;
        for (String line : lines) {
            running += Integer.parseInt(line);
            most = Math.max(most, running);
        }
        assertThat(most).isEqualTo(2);
    }

    @Test
    void eachTaskHasItsOwnOutputFile() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        pool.add("birch", 1);
        assertThat(ash.run(
                        "--array 1,2,30 --name s --output out/%x.%a --error errors",
                        "echo $POTLUCK_TASK; echo oops >&2"))
                .isEmpty();
        assertThat(ash.directory.resolve("out/s.30")).hasContent("30\n");
        assertThat(ash.directory.resolve("errors")).hasContent("oops\noops\noops\n");
    }

    @Test
    void theTasksOfANodeThatCrashesRunAgainElsewhere() throws IOException {
        PoolNode ash = pool.add("ash", 0);
        PoolNode birch = pool.add("birch", 1);
        RunningCommand job = ash.start(
                        "--array 1-3",
                        "echo $POTLUCK_NODE $POTLUCK_TASK; touch $POTLUCK_TASK.txt; [ $POTLUCK_NODE$POTLUCK_TASK != birch2 ] || exec sleep 200")
                .prints("birch 1\nbirch 2\n");
        birch.crash();
        pool.addWithoutWaiting("cedar", 1);

        assertThat(job.exits(0).says("again").lines()).containsExactlyInAnyOrder("cedar 2", "cedar 3");
        for (String file : List.of("1.txt", "2.txt", "3.txt"))
            assertThat(ash.directory.resolve(file)).exists();
    }

    @Test
    void aCancelledArraySaysWhichTasksAreLeft() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        RunningCommand job = ash.start("--array 1-500000", "echo up; [ $POTLUCK_TASK != 3 ] || exec sleep 200")
                .prints("up\nup\nup\n");
        ash.cancel(ash.jobs().get(0).id().value());
        job.exits(130).says("use --array 3-500000");
        ash.start("--array 0-1000000", "true").exits(2).says("at most 1000000 tasks");
    }

    @Test
    void theTimeLimitIsForEachTask() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        assertThat(ash.start("--array 1-4 --time 2s", "sleep 0.7; [ $POTLUCK_TASK != 2 ] || exec sleep 200")
                        .exits(124)
                        .says("1 of 4 tasks failed")
                        .errors())
                .endsWith("--array 2");
    }

    /** Tasks 1 and 2 have ended on birch, which is then cut off with their files. */
    private static String arrayCutOffInItsThirdTask(PoolNode ash, PoolNode birch, Path go) {
        String id = ash.detach(
                "--patience 2m --array 1-3",
                "echo x >r.$POTLUCK_TASK; [ $POTLUCK_TASK != 3 ] || until [ -e " + go + " ]; do sleep 0.05; done");
        TestPool.eventually(() -> assertThat(ash.why(id).tasks()).isEqualTo(new TaskCounts(3, 0, 1, 2, 0, 0)));
        birch.host.unplug();
        return id;
    }

    @Test
    void tasksWhoseFilesNeverCameRunAgainAfterARestart() throws IOException {
        PoolNode ash = pool.add("ash", 0);
        PoolNode birch = pool.add("birch", 1);
        Path go = birch.directory.resolve("go");
        String id = arrayCutOffInItsThirdTask(ash, birch, go);

        ash.stop();
        birch.crash();
        Files.createFile(go);
        ash.restart();
        pool.addWithoutWaiting("cedar", 1);

        assertThat(ash.await(id).exitCode()).isZero();
        assertThat(ash.directory.toFile().list()).contains("r.1", "r.2", "r.3");
    }

    @Test
    void cancellingDoesNotCountTasksWhoseFilesNeverCame() throws IOException {
        PoolNode ash = pool.add("ash", 0);
        PoolNode birch = pool.add("birch", 1);
        String id = arrayCutOffInItsThirdTask(ash, birch, birch.directory.resolve("go"));

        ash.cancel(id);

        assertThat(ash.await(id).tasks().done()).isZero();
    }

    @Test
    void aTaskThatSaysItHasFinishedIsNotRunAgainAfterItsWarning() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        ash.run(
                "--array 1-2 --time 20s --checkpoint-signal USR1@19s",
                "trap 'echo $POTLUCK_TASK >>results; touch $POTLUCK_FINISHED; exit 0' USR1; sleep 100 & wait");
        assertThat(ash.directory.resolve("results")).hasContent("1\n2\n");
    }
}
