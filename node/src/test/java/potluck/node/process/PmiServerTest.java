package potluck.node.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static potluck.node.process.TestStep.soon;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.WaitStatus;
import potluck.platform.state.Home;

/** The real library and the real supervisor. Python makes the calls that Open MPI would, and some that it would not. */
@ParameterizedClass
@MethodSource("potluck.node.process.SupervisorTest#builds")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class PmiServerTest {
    private static final String PRELUDE = """
            import ctypes, os, signal, sys, time
            pmi, rank = ctypes.CDLL(sys.argv[1]), int(os.environ['POTLUCK_RANK'])
            def init(): return pmi.PMI_Init(ctypes.byref(ctypes.c_int()))
            def get(key):
                value = ctypes.create_string_buffer(1024)
                return pmi.PMI_KVS_Get(b'', key, value, len(value)) or value.value.decode()
            """;

    private final int job = 0x1234_5678;

    @Parameter
    Path program;

    private TestSupervisors agent;

    @BeforeEach
    void startAgent(@TempDir Path temp) throws IOException {
        agent = new TestSupervisors(temp, program);
    }

    @AfterEach
    void stopAgent() {
        agent.close();
    }

    private TestStep start(int ranks, boolean served, String python) throws IOException {
        TestStep step = agent.open(
                0,
                ranks,
                TestStep.command(
                        "python3",
                        "-uc",
                        PRELUDE + python,
                        Home.installation().resolve("libexec/potluck-pmi.so").toString()));
        if (served) step.processes.servePmi(job);
        var unused = step.start(TestStep.direct(0, ranks).build());
        return step;
    }

    private static void passBarrier(TestStep step, int ranks) throws InterruptedException {
        StringBuilder pairs = new StringBuilder();
        for (int rank = 0; rank < ranks; rank++) pairs.append(step.arrivals.poll(20, SECONDS));
        step.processes.endBarrier(step.barrier, pairs.toString().getBytes(UTF_8));
    }

    private static void awaitEnds(TestStep step, int ranks) {
        soon(() -> assertThat(step.statuses).hasSize(ranks));
        step.finish();
    }

    @Test
    void eachRankGetsWhatAllHavePutBeforeABarrier() throws Exception {
        // More ranks than the supervisor has spare connections.
        int ranks = 20;
        TestStep step = start(ranks, true, """
                init()
                for i in range(40): pmi.PMI_KVS_Put(b'', b'%d-%d' % (rank, i), b'%01000d' % (rank + i))
                before = get(b'19-39')
                pmi.PMI_Barrier()
                pmi.PMI_Barrier()
                print(before, int(get(b'19-39')), int(get(b'0-0')), get(b'20-0'), pmi.PMI_Finalize())
                """);
        passBarrier(step, ranks);
        passBarrier(step, ranks);
        awaitEnds(step, ranks);

        for (int rank = 0; rank < ranks; rank++) assertThat(step.stdout(rank)).isEqualTo("4 58 0 4 0\n");
        assertThat(step.unfinalized).isEmpty();
    }

    @Test
    void tooMuchForOneBarrierIsRefusedAndTheRestArrives() throws Exception {
        TestStep step = start(1, true, """
                init()
                print([pmi.PMI_KVS_Put(b'', b'%02d' % i, b'x' * 1020) for i in range(66)].count(0))
                pmi.PMI_Barrier()
                print(len(get(b'63')), get(b'64'))
                """);
        passBarrier(step, 1);
        awaitEnds(step, 1);

        assertThat(step.stdout(0)).isEqualTo("64\n1020 4\n");
    }

    @Test
    void aRankThatLeavesMpiOpenIsReported() throws Exception {
        TestStep step = start(4, true, """
                if rank > 0: init()
                if rank == 1: pmi.PMI_Finalize()
                sys.exit(0 if rank == 2 else 3)
                """);
        awaitEnds(step, 4);

        assertThat(step.unfinalized).containsExactly(2);
        assertThat(step.aborts).isEqualTo(Map.of(3, 3));
    }

    @Test
    void aRankThatAbortsStaysUntilTheStepEnds() throws Exception {
        TestStep step =
                start(1, true, "signal.signal(signal.SIGTERM, signal.SIG_IGN); init(); pmi.PMI_Abort(263, b'')");
        soon(() -> assertThat(step.aborts).isEqualTo(Map.of(0, 7)));
        assertThat(step.statuses).isEmpty();

        // It does not sit out its grace, which is longer than this test may take.
        step.processes.stop(Duration.ofMinutes(5));
        assertThat(step.statuses).isEqualTo(Map.of(0, WaitStatus.exited(7)));
    }

    @ParameterizedTest
    @ValueSource(ints = {9, 15})
    void aRankThatIsKilledThroughItsWrapperIsReportedWhileOthersRun(int signal) throws Exception {
        TestStep step = start(2, true, "if rank == 1: os.kill(os.getppid(), " + signal + ")\ntime.sleep(100)");

        soon(() -> assertThat(step.statuses).isEqualTo(Map.of(1, WaitStatus.killedBy(signal))));
    }

    @Test
    void aRankJoinsOnceAndOnlyWherePmiIsServed() throws Exception {
        TestStep twice = start(1, true, "print(init(), init())");
        TestStep unserved = start(1, false, "print(init())");
        awaitEnds(twice, 1);
        awaitEnds(unserved, 1);

        assertThat(twice.stdout(0)).isEqualTo("0 -1\n");
        assertThat(unserved.stdout(0)).isEqualTo("-1\n");
    }

    @Test
    void theStepsSharedMemoryGoesWithItAndNoOther() throws Exception {
        String name = "/dev/shm/vader_segment.a.b.1000.%x.0";
        Path own = Files.createFile(Path.of(name.formatted(job)));
        Path other = Files.createFile(Path.of(name.formatted(job + 1)));
        try {
            awaitEnds(start(1, true, ""), 1);

            assertThat(own).doesNotExist();
            assertThat(other).exists();
        } finally {
            Files.deleteIfExists(own);
            Files.deleteIfExists(other);
        }
    }
}
