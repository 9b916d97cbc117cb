package potluck.platform.time;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The agent's shared threads. A task that throws is logged, and a repeating one goes on. */
public final class Background {
    private static final Logger LOG = LoggerFactory.getLogger(Background.class);
    private static final long IDLE_THREAD_SECONDS = 20;

    // Its size is bounded by its callers: connections, running ranks and jobs each have a limit.
    private static final ExecutorService WORKERS = new java.util.concurrent.ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_THREAD_SECONDS,
            TimeUnit.SECONDS,
            new java.util.concurrent.SynchronousQueue<>(),
            daemons("worker"));

    private static final ScheduledThreadPoolExecutor TIMER = new ScheduledThreadPoolExecutor(1, daemons("timer"));

    static {
        TIMER.setRemoveOnCancelPolicy(true);
    }

    /** Work that may block and may fail. */
    public interface Task {
        void run() throws IOException, InterruptedException;
    }

    /** A timer that has been set. */
    public interface Alarm {
        void cancel();
    }

    private Background() {}

    public static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    public static void run(Task task) {
        WORKERS.execute(() -> guarded(task));
    }

    public static <T> CompletableFuture<T> call(Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        WORKERS.execute(() -> {
            try {
                result.complete(task.call());
            } catch (Exception | AssertionError e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }

    /** Applies {@code task} to all items at once, and gives the results in their order. */
    public static <T, R> List<R> map(Collection<T> items, Function<T, R> task) {
        List<CompletableFuture<R>> results =
                items.stream().map(item -> call(() -> task.apply(item))).toList();
        return results.stream().map(CompletableFuture::join).toList();
    }

    public static Alarm after(Duration delay, Task task) {
        ScheduledFuture<?> timer = TIMER.schedule(() -> run(task), delay.toMillis(), TimeUnit.MILLISECONDS);
        return () -> timer.cancel(false);
    }

    /** Repeats {@code task}, skipping a turn while the one before is still at work. */
    public static Alarm every(Duration period, Task task) {
        AtomicBoolean busy = new AtomicBoolean();
        Runnable turn = () -> {
            if (busy.getAndSet(true)) return;
            WORKERS.execute(() -> {
                guarded(task);
                busy.set(false);
            });
        };
        ScheduledFuture<?> timer =
                TIMER.scheduleWithFixedDelay(turn, period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
        return () -> timer.cancel(false);
    }

    private static void guarded(Task task) {
        try {
            task.run();
        } catch (IOException | InterruptedException e) {
            LOG.debug("a task ended early: {}", e.toString());
        } catch (RuntimeException | AssertionError e) {
            LOG.error("a task failed", e);
        }
    }
}
