package potluck.platform.time;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.reservation.Timing;

/**
 * One agent's threads, timers and clock. A task that throws is logged as a warning, so a task must itself catch what
 * it expects, such as a peer that hangs up. Once it is closed, new tasks are dropped.
 *
 * <p>While a thread runs a task, it has the name of the class that the task was written in. At most {@link
 * Timing#MAX_THREADS} tasks run at once. Beyond that an error is logged, {@link #run} throws, {@link #call} fails, and
 * timers are late.
 */
public final class Scheduler implements Clock, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);
    private static final String IDLE = "idle";
    private static final Duration IDLE_LIFE = Duration.ofSeconds(20);
    private static final long RETRY_MILLIS = 100;
    private static final ClassValue<String> NAMES = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> task) {
            return task.getNestHost().getSimpleName();
        }
    };

    /** Work that may block and may fail. */
    public interface Task {
        void run() throws IOException, InterruptedException;
    }

    /** A timer that has been set. */
    public interface Timer {
        void cancel();
    }

    private final Clock clock;
    private final int maxThreads;
    private final ExecutorService workers;
    private final ScheduledExecutorService timers = Threads.single("timer");
    private final AtomicBoolean isFull = new AtomicBoolean();

    public Scheduler(Clock clock) {
        this(clock, Timing.MAX_THREADS);
    }

    Scheduler(Clock clock, int maxThreads) {
        this.clock = clock;
        this.maxThreads = maxThreads;
        workers = Threads.pool(IDLE, maxThreads, IDLE_LIFE);
    }

    /** On this machine's own clock. */
    public static Scheduler ofThisMachine() {
        return new Scheduler(Clock.machine());
    }

    @Override
    public long millis() {
        return clock.millis();
    }

    @Override
    public long nanos() {
        return clock.nanos();
    }

    @Override
    public long wallMillis() {
        return clock.wallMillis();
    }

    /** Throws {@link RejectedExecutionException} if all threads are busy. */
    public void run(Task task) {
        if (!start(task, () -> guarded(task))) throw new RejectedExecutionException(refusal(task));
    }

    /** False if all threads are busy. */
    private boolean start(Object purpose, Runnable work) {
        try {
            workers.execute(() -> {
                nameThreadAfter(purpose);
                work.run();
                Thread.currentThread().setName(IDLE);
            });
            isFull.set(false);
            return true;
        } catch (RejectedExecutionException e) {
            if (workers.isShutdown()) return true;
            if (!isFull.getAndSet(true)) LOG.error("{}", refusal(purpose));
            return false;
        }
    }

    static void nameThreadAfter(Object task) {
        Thread.currentThread().setName(NAMES.get(task.getClass()));
    }

    private String refusal(Object task) {
        return "cannot start a task of " + NAMES.get(task.getClass()) + ": all " + maxThreads
                + " threads of the agent are busy";
    }

    private void startSoon(Object purpose, Runnable work) {
        if (start(purpose, work)) return;
        var unused = timers.schedule(() -> startSoon(purpose, work), RETRY_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** What {@code task} throws is the caller's to report. */
    public <T> CompletableFuture<T> call(Callable<T> task) {
        return call(task, task);
    }

    private <T> CompletableFuture<T> call(Object purpose, Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        boolean started = start(purpose, () -> {
            try {
                result.complete(task.call());
            } catch (Exception | AssertionError | LinkageError e) {
                result.completeExceptionally(e);
            }
        });
        if (!started) result.completeExceptionally(new RejectedExecutionException(refusal(purpose)));
        if (workers.isShutdown()) result.cancel(false);
        return result;
    }

    /** Applies {@code task} to all items at once, and gives the results in their order. */
    public <T, R> List<R> map(Collection<T> items, Function<T, R> task) {
        List<CompletableFuture<R>> results =
                items.stream().map(item -> call(task, () -> task.apply(item))).toList();
        return results.stream().map(CompletableFuture::join).toList();
    }

    public Timer after(Duration delay, Task task) {
        ScheduledFuture<?> timer =
                timers.schedule(() -> startSoon(task, () -> guarded(task)), delay.toMillis(), TimeUnit.MILLISECONDS);
        return () -> timer.cancel(false);
    }

    /** Repeats {@code task}, skipping a turn while the one before is still at work. */
    public Timer every(Duration period, Task task) {
        AtomicBoolean busy = new AtomicBoolean();
        Runnable turn = () -> {
            if (busy.getAndSet(true)) return;
            startSoon(task, () -> {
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
            if (pulls.getAndIncrement() == 0) startSoon(task, () -> runWhilePulled(pause, task, pulls));
        };
    }

    private void runWhilePulled(Duration pause, Task task, AtomicInteger pulls) {
        nameThreadAfter(task);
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
