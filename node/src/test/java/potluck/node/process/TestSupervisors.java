package potluck.node.process;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import potluck.platform.time.Scheduler;
import potluck.protocol.process.ProcessSpec;

/** Real supervisors, for an agent whose loop a test can stall. */
final class TestSupervisors implements AutoCloseable {
    final Scheduler scheduler = Scheduler.ofThisMachine();
    final AtomicInteger stalls = new AtomicInteger();
    volatile boolean loopIsStuck;

    private final NativeSupervisors supervisors;
    private final List<TestStep> steps = new ArrayList<>();

    TestSupervisors(Path temp, Path program, Duration patience) throws IOException {
        Runnable onStall = stalls::incrementAndGet;
        Heartbeat heartbeat = new Heartbeat(
                patience,
                task -> {
                    if (!loopIsStuck || task.equals(onStall)) task.run();
                },
                onStall);
        // Too long for the address of a socket.
        Path jobs = temp.resolve("jobs-" + "x".repeat(110));
        supervisors = new NativeSupervisors(
                jobs, new NativeProgram(program, List.of(temp.resolve("spare"))), scheduler, heartbeat);
    }

    TestSupervisors(Path temp, Path program) throws IOException {
        this(temp, program, Duration.ofSeconds(20));
    }

    TestStep open(int first, int count, ProcessSpec.Builder rank) throws IOException {
        TestStep step = new TestStep(supervisors, first, count, rank.build());
        steps.add(step);
        return step;
    }

    /** Runs one rank to its end. */
    TestStep run(ProcessSpec.Builder rank) throws Exception {
        TestStep step = open(0, 1, rank);
        step.run(TestStep.direct(0, 1).build());
        return step;
    }

    @Override
    public void close() {
        steps.forEach(TestStep::close);
        supervisors.close();
        scheduler.close();
    }
}
