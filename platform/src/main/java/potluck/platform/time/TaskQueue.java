package potluck.platform.time;

import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Runs tasks one at a time, in order. It holds a thread only while it has one. */
public final class TaskQueue {
    private final Scheduler scheduler;
    private final Queue<Scheduler.Task> waiting = new ArrayDeque<>();
    private boolean running;

    public TaskQueue(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Never blocks. Its callers bound what they add. */
    public synchronized void add(Scheduler.Task task) {
        waiting.add(task);
        if (!running) scheduler.run(this::drain);
        running = true;
    }

    private void drain() {
        for (Scheduler.Task task = next(); task != null; task = next()) {
            Scheduler.nameThreadAfter(task);
            scheduler.guarded(task);
        }
    }

    private synchronized Scheduler.@Nullable Task next() {
        running = !waiting.isEmpty();
        return waiting.poll();
    }
}
