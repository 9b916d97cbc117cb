package potluck.share.mount;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import potluck.platform.time.Clock;
import potluck.share.content.Timeouts;

@Timeout(30)
class MountGuardTest {
    private static final Duration STEP = Duration.ofMillis(50);
    private static final Duration AMPLE = Duration.ofSeconds(10);
    private static final Clock CLOCK = () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    private static final Path LAB = Path.of("/lab");

    private final Semaphore server = new Semaphore(0);
    private final AtomicInteger threads = new AtomicInteger();
    private final MountGuard guard = new MountGuard(
            task -> {
                threads.incrementAndGet();
                new Thread(task).start();
            },
            CLOCK,
            new Timeouts(STEP, AMPLE, Duration.ZERO, AMPLE, AMPLE));

    @AfterEach
    void reviveServer() {
        server.release(MountGuard.MAX_THREADS);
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
    void workBeyondTheLastThreadIsRefusedAtOnce() {
        Executor pool = MountGuard.newThreads();
        for (int i = 0; i < MountGuard.MAX_THREADS; i++) pool.execute(server::acquireUninterruptibly);
        MountGuard busy = new MountGuard(pool, CLOCK, Timeouts.DEFAULT);

        assertThatThrownBy(() -> busy.run(LAB, AMPLE, pulse -> true))
                .isInstanceOf(MountGuard.Hung.class)
                .hasMessageContaining("threads");
        server.release();
        await().ignoreExceptions().until(() -> busy.run(LAB, AMPLE, pulse -> true));
    }

    @Test
    void hungMountIsLeftAloneUntilTheClockSaysOtherwise() {
        AtomicLong ahead = new AtomicLong();
        MountGuard usual =
                new MountGuard(MountGuard.newThreads(), () -> CLOCK.millis() + ahead.get(), Timeouts.DEFAULT);
        assertThatThrownBy(() -> usual.run(LAB, STEP, pulse -> {
                    server.acquireUninterruptibly();
                    return true;
                }))
                .isInstanceOf(MountGuard.Hung.class);
        server.release();
        await().during(STEP)
                .untilAsserted(() -> assertThatThrownBy(() -> usual.run(LAB, AMPLE, pulse -> true))
                        .hasMessageContaining("a moment ago"));

        ahead.set(Timeouts.DEFAULT.hungMount().toMillis());
        await().ignoreExceptions().until(() -> usual.run(LAB, AMPLE, pulse -> true));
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
