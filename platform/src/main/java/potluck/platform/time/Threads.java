package potluck.platform.time;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Makes all of potluck's threads. Each has a name that says what it is for, and none keeps the JVM alive. */
public final class Threads {
    private Threads() {}

    public static Thread start(String name, Runnable task) {
        Thread thread = make(name, task);
        thread.start();
        return thread;
    }

    /** Runs {@code task} when the JVM ends, which waits for it. */
    public static void atExit(String name, Runnable task) {
        Runtime.getRuntime().addShutdownHook(make(name, task));
    }

    /** It has no queue, since a task may wait for a later one. A task beyond {@code most} is rejected at once. */
    public static ExecutorService pool(String name, int most, Duration idleLife) {
        return new ThreadPoolExecutor(
                0,
                most,
                idleLife.toMillis(),
                TimeUnit.MILLISECONDS,
                new SynchronousQueue<>(),
                task -> make(name, task));
    }

    /** One thread, for tasks in order and for timers. Once it is shut down, new ones are dropped. */
    public static ScheduledExecutorService single(String name) {
        var single =
                new ScheduledThreadPoolExecutor(1, task -> make(name, task), new ThreadPoolExecutor.DiscardPolicy());
        single.setRemoveOnCancelPolicy(true);
        return single;
    }

    private static Thread make(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }
}
