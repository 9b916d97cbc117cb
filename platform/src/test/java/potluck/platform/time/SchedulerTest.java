package potluck.platform.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SchedulerTest {
    @Test
    void aTaskThatFailsIsSeenAndTheQueueGoesOn() {
        List<java.util.logging.Level> logged = new CopyOnWriteArrayList<>();
        java.util.logging.Logger log = java.util.logging.Logger.getLogger(Scheduler.class.getName());
        log.setFilter(entry -> !logged.add(entry.getLevel()));
        CompletableFuture<Boolean> last = new CompletableFuture<>();
        try (Scheduler scheduler = new Scheduler(() -> 0)) {
            TaskQueue queue = new TaskQueue(scheduler);
            queue.add(() -> {
                throw new IOException("cannot save the policy");
            });
            queue.add(() -> {
                throw new IllegalStateException("a bug");
            });
            queue.add(() -> last.complete(true));

            assertThat(last).succeedsWithin(Duration.ofSeconds(30));
        } finally {
            log.setFilter(null);
        }
        assertThat(logged).containsExactly(java.util.logging.Level.WARNING, java.util.logging.Level.SEVERE);
    }

    @Test
    void manyPullsOfATriggerRunItsTaskFewTimesAndOnceAfterTheLast() {
        AtomicInteger pulls = new AtomicInteger();
        List<Integer> seen = new CopyOnWriteArrayList<>();
        try (Scheduler own = Scheduler.ofThisMachine()) {
            Runnable trigger = own.atMostEvery(Duration.ofMillis(200), () -> seen.add(pulls.get()));
            while (pulls.get() < 10_000) {
                pulls.incrementAndGet();
                trigger.run();
            }
            await().until(() -> seen.contains(10_000));
            assertThat(seen).hasSizeLessThan(100);
        }
    }
}
