package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static potluck.agent.pool.TestPool.eventually;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import potluck.platform.Quietly;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.PolicySummary;
import potluck.protocol.local.Request;

/** Where and when jobs run. */
class PlacingJobsTest extends OnAPool {
    @Test
    void optionsShapeTheJob() throws IOException {
        pool.add("ash", 2);
        PoolNode birch = pool.add("birch", 2);
        pool.add("cedar", 2);
        pool.add("elm", 2, "big");

        assertThat(birch.run("-n 4 --ranks-per-node 1", NODE))
                .containsExactlyInAnyOrder("ash", "birch", "cedar", "elm");
        assertThat(birch.run("-n 3:100 --exclude ash,cedar", NODE))
                .containsExactlyInAnyOrder("birch", "birch", "elm", "elm");
        assertThat(birch.run("-n 2 --tag big", NODE)).containsExactly("elm", "elm");
        assertThat(birch.run("-np 1 --on cedar", NODE)).containsExactly("cedar");
        assertThat(birch.run("-n 2 --cpus-per-rank 2 --on birch,cedar", NODE + " $OMP_NUM_THREADS"))
                .containsExactlyInAnyOrder("birch 2", "cedar 2");
        birch.variables.put("OMP_NUM_THREADS", "5");
        assertThat(birch.run("-n 2 --cpus-per-rank 2 --on birch,cedar", NODE + " $OMP_NUM_THREADS"))
                .containsExactlyInAnyOrder("birch 5", "cedar 5");
    }

    @Test
    void aProgramForAnotherArchitectureSkipsTheNodesAndWhySaysSo() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        pool.add("birch", 1);
        byte[] program = Files.readAllBytes(Path.of("/bin/true"));
        // Byte 18 of the header is the machine: 183 is 64-bit Arm.
        program[18] = (byte) 183;
        assertThat(Files.write(ash.directory.resolve("arm"), program).toFile().setExecutable(true))
                .isTrue();
        String job = ash.start(List.of("--detach", "-n", "2", "./arm"))
                .exits(0)
                .lines()
                .get(0);

        eventually(() -> assertThat(ash.why(job).reason()).contains("birch is x86_64, and the program is for aarch64"));
    }

    @Test
    void fortyJobsAtOnceAllFinishAndNoNodeIsOverfilled() throws IOException {
        List<PoolNode> nodes =
                List.of(pool.add("ash", 2), pool.add("birch", 2), pool.add("cedar", 2), pool.add("elm", 2));
        String rank = "a=$(date +%s%N); sleep 0.2; echo $POTLUCK_NODE $a $(date +%s%N)";
        List<RunningCommand> jobs = nodes.stream()
                .flatMap(node -> Stream.of(1, 2, 3, 8, 1, 4, 2, 6, 1, 5).map(size -> node.start("-q -n " + size, rank)))
                .toList();
        List<String[]> ranks = jobs.stream()
                .flatMap(job -> job.exits(0).lines().stream())
                .map(line -> line.split(" ", -1))
                .toList();

        assertThat(ranks).hasSize(4 * 33);
        for (String[] one : ranks) {
            long begun = Long.parseLong(one[1]);
            assertThat(ranks.stream()
                            .filter(other -> other[0].equals(one[0])
                                    && Long.parseLong(other[1]) <= begun
                                    && begun < Long.parseLong(other[2])))
                    .hasSizeLessThanOrEqualTo(2);
        }
    }

    @Test
    void thirtyQueuedJobsDelayAnothersByAboutOne() throws IOException {
        PoolNode greedy = pool.add("ash", 1);
        PoolNode modest = pool.add("birch", 1);
        String gate = greedy.detach("-n 2", STAY);
        List<String> queued = IntStream.range(0, 30)
                .mapToObj(i -> greedy.detach("-n 2", "sleep 0.3"))
                .toList();
        String single = modest.detach("-n 2", "true");
        eventually(() -> assertThat(modest.why(single).reason()).isNotNull());
        greedy.cancel(gate);
        JobSummary done = modest.await(single);

        assertThat(done.exitCode()).isZero();
        assertThat(queued.stream()
                        .map(greedy::why)
                        .filter(job -> job.started() != null && job.started() < done.started()))
                .hasSizeLessThanOrEqualTo(2);
    }

    @Test
    void thePolicyHoldsWhileTheOwnerIsOff() throws IOException {
        PoolNode owner = pool.add("ash", 2);
        PoolNode student = pool.add("birch", 2);
        pool.add("cedar", 2);
        assertThatThrownBy(
                        () -> student.call(new Request.SetPolicy(9, null, null, null, null, null), PolicySummary.class))
                .hasMessageContaining("owner");
        owner.call(new Request.SetPolicy(2, 3, 4000L, null, null, null), PolicySummary.class);
        owner.stop();
        student.stop();
        student.restart();

        student.start("-n 3", "true").exits(125).says("the most for one job is 2");
        student.start("-n 2 --cpus-per-rank 2", "true").exits(125).says("the most for one submitter is 3");
        student.start("-n 1 --time 1m", "true").exits(125).says("the longest run is 4s");
        RunningCommand first = student.start("-n 2", STAY).prints("up\nup\n");
        student.start("-n 2 --anywhere", "true").exits(0).says("allows one submitter 3 slots");
        first.exits(124).says("policy allows 4s");
    }

    @Test
    void waitingJobsAndTheCommandsThatWaitForThemHoldNoThread() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        List<RunningCommand> waiting = IntStream.range(0, 60)
                .mapToObj(i -> ash.start("-n 2", "true").says("waiting"))
                .toList();
        List<SocketChannel> watchers = new ArrayList<>();
        for (JobSummary job : ash.jobs())
            watchers.add(ash.ask(new Request.Wait(job.id().value())));
        eventually(() -> assertThat(threadsAtWork()).hasSizeLessThan(20));

        watchers.forEach(Quietly::close);
        pool.add("birch", 1);
        waiting.forEach(job -> job.exits(0));
    }

    /** For each, where it is in the agent's code. */
    private static List<StackTraceElement> threadsAtWork() {
        return Thread.getAllStackTraces().values().stream()
                .flatMap(stack -> Stream.of(stack)
                        .filter(frame ->
                                frame.getClassName().matches("potluck\\.(agent|coordinator|worker|node|dialect)\\..*"))
                        .limit(1))
                .toList();
    }
}
