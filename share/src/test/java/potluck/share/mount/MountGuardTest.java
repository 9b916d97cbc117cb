package potluck.share.mount;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import potluck.share.content.Timeouts;

@Timeout(30)
class MountGuardTest {
    private static final Duration STEP = Duration.ofMillis(50);
    private static final Duration AMPLE = Duration.ofSeconds(10);
    private static final Path LAB = Path.of("/lab");

    private final Semaphore server = new Semaphore(0);
    private final AtomicInteger threads = new AtomicInteger();
    private final MountGuard guard = new MountGuard(
            task -> {
                threads.incrementAndGet();
                new Thread(task).start();
            },
            new Timeouts(STEP, AMPLE, Duration.ZERO, AMPLE, AMPLE));

    @AfterEach
    void reviveServer() {
        server.release(100);
    }

    private void hangOn(Path mount) {
        assertThatThrownBy(() -> guard.run(mount, STEP, pulse -> {
                    server.acquireUninterruptibly();
                    return true;
                }))
                .isInstanceOf(MountGuard.Hung.class);
    }

    @Test
    void stuckMountGetsNoMoreThreadsUntilItAnswers() throws IOException {
        for (int i = 0; i < 5; i++) hangOn(LAB);
        assertThat(threads).hasValue(1);
        assertThat(guard.<String>run(Path.of("/other"), AMPLE, pulse -> "fine")).isEqualTo("fine");

        server.release();
        await().ignoreExceptions().until(() -> guard.run(LAB, AMPLE, pulse -> true));
    }

    @Test
    void stuckThreadsAreBounded() {
        for (int i = 0; i < 40; i++) hangOn(LAB.resolve("peer" + i));
        assertThat(threads).hasValue(16);
    }

    @Test
    void workThatKeepsMovingMayTakeLongerThanAStep() throws IOException {
        Duration step = Duration.ofMillis(400);
        long end = System.nanoTime() + 2 * step.toNanos();
        boolean finished = guard.run(LAB, step, pulse -> {
            while (System.nanoTime() < end) pulse.beat();
            return true;
        });
        assertThat(finished).isTrue();
    }
}
