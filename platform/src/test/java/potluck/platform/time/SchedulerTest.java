package potluck.platform.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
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

    @Test
    void aThreadHasTheNameOfTheClassThatItWorksFor() {
        try (Scheduler scheduler = new Scheduler(() -> 0)) {
            CompletableFuture<String> queued = new CompletableFuture<>();
            new TaskQueue(scheduler)
                    .add(() -> queued.complete(Thread.currentThread().getName()));

            assertThat(queued).succeedsWithin(Duration.ofSeconds(30)).isEqualTo("SchedulerTest");
            assertThat(scheduler.map(List.of(1), any -> Thread.currentThread().getName()))
                    .containsExactly("SchedulerTest");
        }
    }

    @Test
    void beyondTheBoundATaskFailsAtOnceAndTimersAreOnlyLate() {
        CompletableFuture<Boolean> release = new CompletableFuture<>();
        CompletableFuture<Boolean> timed = new CompletableFuture<>();
        AtomicInteger turns = new AtomicInteger();
        try (Scheduler scheduler = new Scheduler(() -> 0, 1)) {
            scheduler.run(release::join);

            assertThatThrownBy(() -> scheduler.run(() -> {}))
                    .hasMessage("cannot start a task of SchedulerTest: all 1 threads of the agent are busy");
            assertThat(scheduler.call(() -> 1)).isCompletedExceptionally();
            scheduler.after(Duration.ZERO, () -> timed.complete(true));
            scheduler.every(Duration.ofMillis(30), turns::incrementAndGet);
            await().during(Duration.ofMillis(200)).until(() -> !timed.isDone() && turns.get() == 0);

            release.complete(true);
            await().until(() -> timed.isDone() && turns.get() > 1);
        }
    }
}
