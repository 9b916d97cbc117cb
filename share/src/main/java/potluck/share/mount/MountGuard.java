package potluck.share.mount;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import potluck.platform.time.Clock;
import potluck.platform.time.Threads;
import potluck.share.content.Failures;
import potluck.share.content.Pulse;
import potluck.share.content.Timeouts;

/**
 * Runs work on a mount on another thread, and stops waiting when that work stops moving. A call into a dead NFS server
 * cannot be interrupted, so its thread is left behind; no more are sent after it until it returns.
 */
public final class MountGuard {
    /** A job needs them only while its files are published, found or withdrawn. */
    static final int MAX_THREADS = 256;

    private static final int MAX_STUCK_MOUNTS = 16;
    private static final Duration IDLE_LIFE = Duration.ofSeconds(10);

    public interface Work<T> {
        T run(Pulse pulse) throws IOException;
    }

    /** The mount did not answer in time, now or a moment ago. */
    public static final class Hung extends IOException {
        Hung(String message) {
            super(message);
        }
    }

    private final Executor threads;
    private final Clock clock;
    private final Timeouts timeouts;
    private final Map<Path, Integer> stuckThreads = new HashMap<>();
    private final Map<Path, Long> hungAtMillis = new HashMap<>();

    public MountGuard(Executor threads, Clock clock, Timeouts timeouts) {
        this.clock = clock;
        this.threads = threads;
        this.timeouts = timeouts;
    }

    /** They are never shut down: they end when idle, and a job that is closed after the share still needs one. */
    public static Executor newThreads() {
        return Threads.pool("share-mount", MAX_THREADS, IDLE_LIFE);
    }

    Clock clock() {
        return clock;
    }

    public Timeouts timeouts() {
        return timeouts;
    }

    /** {@code step} is the longest that the work may go without a beat. */
    public <T> T run(Path mount, Duration step, Work<T> work) throws IOException {
        admit(mount);
        Watch watch = new Watch(mount, step);
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            threads.execute(() -> {
                try {
                    result.complete(work.run(watch));
                } catch (IOException | RuntimeException | Error e) {
                    result.completeExceptionally(e);
                }
            });
            while (true) {
                try {
                    return result.get(Math.min(watch.leftMillis(), step.toMillis()), TimeUnit.MILLISECONDS);
                } catch (TimeoutException e) {
                    if (watch.leftMillis() <= 0) break;
                }
            }
            markHung(mount);
            leaveBehind(mount, watch, result);
            throw new Hung(mount + " does not answer");
        } catch (RejectedExecutionException e) {
            throw new Hung(mount + " was not tried, because all threads for mounts are busy");
        } catch (InterruptedException e) {
            watch.abandoned = true;
            throw Failures.interrupted();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException cause) throw cause;
            if (e.getCause() instanceof RuntimeException cause) throw cause;
            throw new IllegalStateException(e);
        }
    }

    private synchronized void admit(Path mount) throws Hung {
        long now = clock.millis();
        hungAtMillis
                .values()
                .removeIf(since -> now - since >= timeouts.hungMount().toMillis());
        if (hungAtMillis.containsKey(mount) || stuckThreads.containsKey(mount)) {
            throw new Hung(mount + " did not answer a moment ago");
        }
        if (stuckThreads.size() >= MAX_STUCK_MOUNTS) {
            throw new Hung(mount + " was not tried, because " + MAX_STUCK_MOUNTS + " other mounts hang");
        }
    }

    private synchronized boolean isStuck(Path mount) {
        return stuckThreads.containsKey(mount);
    }

    private synchronized void markHung(Path mount) {
        hungAtMillis.put(mount, clock.millis());
        stuckThreads.merge(mount, 1, Integer::sum);
    }

    private void leaveBehind(Path mount, Watch watch, CompletableFuture<?> result) {
        watch.abandoned = true;
        var unused = result.whenComplete((value, error) -> threadReturned(mount));
    }

    private synchronized void threadReturned(Path mount) {
        stuckThreads.computeIfPresent(mount, (key, count) -> count == 1 ? null : count - 1);
    }

    private final class Watch implements Pulse {
        private final Path mount;
        private final Duration step;
        private volatile long deadlineMillis;
        private volatile boolean abandoned;

        Watch(Path mount, Duration step) {
            this.mount = mount;
            this.step = step;
            this.deadlineMillis = clock.millis() + step.toMillis();
        }

        @Override
        public void beat() throws IOException {
            extend(step);
        }

        @Override
        public void beatBeforeBulk() throws IOException {
            extend(timeouts.bulk());
        }

        private void extend(Duration time) throws IOException {
            if (abandoned) throw new IOException("nobody waits for this any more");
            // Work that beats while it waits for other work must not outlast that work's hang.
            if (isStuck(mount)) throw new Hung(mount + " does not answer");
            deadlineMillis = clock.millis() + time.toMillis();
        }

        long leftMillis() {
            return deadlineMillis - clock.millis();
        }
    }
}
