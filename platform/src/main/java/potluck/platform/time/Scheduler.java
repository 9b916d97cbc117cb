package potluck.platform.time;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One agent's threads, timers and clock. A task that throws is logged as a warning, so a task must itself catch what
 * it expects, such as a peer that hangs up. Once it is closed, new tasks are dropped.
 */
public final class Scheduler implements Clock, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);
    private static final long IDLE_THREAD_SECONDS = 20;

    /** Work that may block and may fail. */
    public interface Task {
        void run() throws IOException, InterruptedException;
    }

    /** A timer that has been set. */
    public interface Timer {
        void cancel();
    }

    private final Clock clock;
    // Its size is bounded by its callers: connections, streams and running jobs each have a limit.
    private final ThreadPoolExecutor workers = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_THREAD_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            daemons("worker"),
            new ThreadPoolExecutor.DiscardPolicy());
    private final ScheduledThreadPoolExecutor timers =
            new ScheduledThreadPoolExecutor(1, daemons("timer"), new ThreadPoolExecutor.DiscardPolicy());

    public Scheduler(Clock clock) {
        this.clock = clock;
        timers.setRemoveOnCancelPolicy(true);
    }

    /** On this machine's own clock. */
    public static Scheduler ofThisMachine() {
        return new Scheduler(new BootClock());
    }

    private static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    @Override
    public long millis() {
        return clock.millis();
    }

    public void run(Task task) {
        workers.execute(() -> guarded(task));
    }

    /** What {@code task} throws is the caller's to report. */
    public <T> CompletableFuture<T> call(Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        workers.execute(() -> {
            try {
                result.complete(task.call());
            } catch (Exception | AssertionError | LinkageError e) {
                result.completeExceptionally(e);
            }
        });
        if (workers.isShutdown()) result.cancel(false);
        return result;
    }

    /** Applies {@code task} to all items at once, and gives the results in their order. */
    public <T, R> List<R> map(Collection<T> items, Function<T, R> task) {
        List<CompletableFuture<R>> results =
                items.stream().map(item -> call(() -> task.apply(item))).toList();
        return results.stream().map(CompletableFuture::join).toList();
    }

    public Timer after(Duration delay, Task task) {
        ScheduledFuture<?> timer = timers.schedule(() -> run(task), delay.toMillis(), TimeUnit.MILLISECONDS);
        return () -> timer.cancel(false);
    }

    /** Repeats {@code task}, skipping a turn while the one before is still at work. */
    public Timer every(Duration period, Task task) {
        AtomicBoolean busy = new AtomicBoolean();
        Runnable turn = () -> {
            if (busy.getAndSet(true)) return;
            workers.execute(() -> {
                guarded(task);
                busy.set(false);
            });
        };
        ScheduledFuture<?> timer =
                timers.scheduleWithFixedDelay(turn, period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
        return () -> timer.cancel(false);
    }

    /** Gives a trigger that never blocks. After each pull {@code task} begins anew: at once, or a pause after its last run. */
    public Runnable atMostEvery(Duration pause, Task task) {
        AtomicInteger pulls = new AtomicInteger();
        return () -> {
            if (pulls.getAndIncrement() == 0) run(() -> runWhilePulled(pause, task, pulls));
        };
    }

    private void runWhilePulled(Duration pause, Task task, AtomicInteger pulls) {
        int served = pulls.get();
        guarded(task);
        after(pause, () -> {
            if (pulls.addAndGet(-served) > 0) runWhilePulled(pause, task, pulls);
        });
    }

    void guarded(Task task) {
        try {
            task.run();
        } catch (IOException | InterruptedException e) {
            if (!workers.isShutdown()) LOG.warn("a task failed", e);
        } catch (RuntimeException | AssertionError | LinkageError e) {
            if (!workers.isShutdown()) LOG.error("a task failed", e);
        }
    }

    /** Interrupts what is running. */
    @Override
    public void close() {
        timers.shutdownNow();
        workers.shutdownNow();
    }
}
