package potluck.coordinator.output;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;

/**
 * Counts the frames of output that kept steps have had from each node. A node forgets a frame only when a mark that
 * counts it is where the next agent will find it. That agent cuts the files back to the mark, and has the rest sent again.
 */
public final class OutputMarks {
    private static final Logger LOG = LoggerFactory.getLogger(OutputMarks.class);
    private static final Duration DELAY = Duration.ofMillis(20);

    /** Where marks go. */
    public enum Place {
        /** The job ends with its agent, so only a worker can need to go on. */
        NOWHERE,
        /** A file in the job's directory, soon after any output. */
        FILE,
        /** The command that waits for a script's step, with each frame. */
        COMMAND
    }

    /** {@code frames} has the count for each node of each step. */
    public record Mark(Map<String, Map<String, Long>> frames, JobLog.Position log, List<OutputFiles.Size> files) {
        public boolean has(Attempt step) {
            return frames.containsKey(step.toString());
        }
    }

    private final Scheduler scheduler;
    private final JobLog log;
    private final Caller caller;
    private final Place place;
    private final Set<Count> open = ConcurrentHashMap.newKeySet();
    // Of the steps that have outlived an earlier agent, until they are opened.
    private final Map<String, Map<String, Long>> earlier = new ConcurrentHashMap<>();
    private final AtomicBoolean saveAsked = new AtomicBoolean();

    OutputMarks(Scheduler scheduler, JobLog log, Caller caller, Place place) {
        this.scheduler = scheduler;
        this.log = log;
        this.caller = caller;
        this.place = place;
    }

    static Optional<Mark> read(JobLog log) {
        return StateFile.readIfSound(log.markFile(), Mark.class);
    }

    public static boolean isMarked(JobLog log, Attempt step) {
        return read(log).filter(mark -> mark.has(step)).isPresent();
    }

    void goOnFrom(Mark mark) {
        earlier.putAll(mark.frames());
    }

    /** {@code output} is that of the step, which may be a task's. */
    synchronized Count open(Attempt step, JobOutput output) {
        Count count = new Count(step.toString(), output);
        count.frames.putAll(Objects.requireNonNullElse(earlier.remove(count.step), Map.of()));
        open.add(count);
        return count;
    }

    /** For a step that does not outlive its agent. With this bookmark, its command never has another agent start it again. */
    void markAsUnkept() {
        if (place == Place.COMMAND) caller.sendWithBookmark(() -> {}, () -> Json.write(mark()));
    }

    private Mark mark() {
        Map<String, Map<String, Long>> frames = new HashMap<>(earlier);
        Set<OutputFiles.Size> files = new HashSet<>();
        for (Count count : open) {
            frames.put(count.step, Map.copyOf(count.frames));
            files.addAll(count.output.fileSizes());
        }
        return new Mark(frames, log.position(), List.copyOf(files));
    }

    /** Call this before any step is taken as ended, so that its output is never cut off for the sake of another. */
    void save() {
        saveAsked.set(false);
        if (place == Place.FILE) saveInFile();
        else open.forEach(Count::acknowledge);
    }

    private synchronized void saveInFile() {
        if (open.isEmpty() && earlier.isEmpty()) return;
        try {
            StateFile.writeLazily(log.markFile(), mark());
        } catch (IOException e) {
            // A full disk must not hold the job up. Without a mark, it is not taken up after a restart.
            LOG.debug("cannot write {}", log.markFile(), e);
            Quietly.deleteTree(log.markFile());
        }
        open.forEach(Count::acknowledge);
    }

    /** The frames of one step. */
    public final class Count implements Closeable {
        private final String step;
        private final JobOutput output;
        private final Map<String, Long> frames = new ConcurrentHashMap<>();
        // Those that have left this agent. The others could still be lost with it.
        private final Map<String, Long> passedOn = new ConcurrentHashMap<>();
        private final Map<NodeId, LongConsumer> sources = new ConcurrentHashMap<>();

        private Count(String step, JobOutput output) {
            this.step = step;
            this.output = output;
        }

        public long framesFrom(NodeId node) {
            return frames.getOrDefault(node.value(), 0L);
        }

        /** Call this before the step's first frame. {@code source} hears how many frames that node may forget. */
        public void acknowledgeTo(NodeId node, LongConsumer source) {
            passedOn.put(node.value(), framesFrom(node));
            sources.put(node, source);
        }

        private void acknowledge() {
            sources.forEach((node, source) -> source.accept(passedOn.getOrDefault(node.value(), 0L)));
        }

        /** Marks where the step stands, and tells its nodes so. */
        public void mark() {
            if (place == Place.COMMAND) withBookmark(() -> {});
            save();
        }

        /** {@code writing} puts one frame of that node in the step's output. */
        public void add(NodeId node, Runnable writing) {
            Runnable counting = () -> {
                writing.run();
                frames.merge(node.value(), 1L, Long::sum);
            };
            if (place == Place.NOWHERE) counting.run();
            else if (place == Place.COMMAND) withBookmark(counting);
            synchronized (OutputMarks.this) {
                if (place == Place.FILE) counting.run();
                passedOn.merge(node.value(), 1L, Long::sum);
            }
            if (!saveAsked.getAndSet(true)) scheduler.after(DELAY, OutputMarks.this::save);
        }

        private void withBookmark(Runnable writing) {
            synchronized (output) {
                caller.sendWithBookmark(writing, () -> Json.write(OutputMarks.this.mark()));
            }
        }

        @Override
        public void close() {
            open.remove(this);
        }
    }
}
