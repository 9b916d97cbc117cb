package potluck.agent.job.output;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.platform.Quietly;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;

/**
 * Counts the frames of output that a kept attempt has had from each node. Soon after any has been written, it saves the
 * counts with the sizes of the job's files, and only then lets the nodes forget those frames. An agent that restarts
 * cuts the files back to that mark, and has the rest sent again.
 */
public final class OutputMarks {
    private static final Logger LOG = LoggerFactory.getLogger(OutputMarks.class);
    private static final Duration DELAY = Duration.ofMillis(20);

    record Mark(Attempt attempt, Map<String, Long> frames, JobLog.Position log, List<OutputFiles.Size> files) {}

    private final Scheduler scheduler;
    private final JobOutput output;
    private final Attempt attempt;
    private final Map<String, Long> frames = new ConcurrentHashMap<>();
    private final Map<NodeId, LongConsumer> sources = new ConcurrentHashMap<>();
    private final AtomicBoolean saveAsked = new AtomicBoolean();
    private final Object saving = new Object();

    /** With {@code resumes}, the output has been {@link JobOutput#goOn cut back} to the attempt's last mark. */
    public OutputMarks(Scheduler scheduler, JobOutput output, Attempt attempt, boolean resumes) {
        this.scheduler = scheduler;
        this.output = output;
        this.attempt = attempt;
        if (resumes) read(output.log(), attempt).ifPresent(mark -> frames.putAll(mark.frames()));
    }

    static Optional<Mark> read(JobLog log, Attempt attempt) {
        return StateFile.readIfSound(log.markFile(), Mark.class)
                .filter(mark -> mark.attempt().equals(attempt));
    }

    public long framesFrom(NodeId node) {
        return frames.getOrDefault(node.value(), 0L);
    }

    public void acknowledgeTo(NodeId node, LongConsumer source) {
        sources.put(node, source);
    }

    /** {@code writing} puts one frame in the job's output. */
    public void count(NodeId node, Runnable writing) {
        synchronized (output) {
            writing.run();
            frames.merge(node.value(), 1L, Long::sum);
        }
        if (!saveAsked.getAndSet(true)) scheduler.after(DELAY, this::save);
    }

    /** Call this before the attempt's first frame too. */
    public void save() {
        synchronized (saving) {
            saveAsked.set(false);
            Mark mark;
            synchronized (output) {
                mark = new Mark(
                        attempt,
                        Map.copyOf(frames),
                        output.log().position(),
                        output.files().sizes());
            }
            try {
                StateFile.writeLazily(output.log().markFile(), mark);
            } catch (IOException e) {
                // A full disk must not hold the job up. Without a mark, it is not taken up after a restart.
                LOG.debug("cannot save the mark of {}", attempt, e);
                Quietly.deleteTree(output.log().markFile());
            }
            sources.forEach((node, source) -> source.accept(mark.frames().getOrDefault(node.value(), 0L)));
        }
    }
}
