package potluck.node.process;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import potluck.core.Failure;
import potluck.core.allocation.StepReport;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.StepOrder;
import potluck.protocol.process.ProcessSpec;

/** How the processes of one step run on this node: as the user's own, or confined as a guest's. */
public interface StepSite extends Closeable {
    /** Starts the step's supervisor, or attaches to the one that an earlier agent left. {@code onExcess} hears of a limit that the step breaks. */
    JobProcesses open(StepOrder.Setup setup, NodeStep.Listener listener, Consumer<Failure> onExcess) throws IOException;

    /** After {@link #open}. */
    ProcessSpec specOf(JobCommand command) throws IOException;

    /** Whether its processes are those of an earlier agent. */
    boolean resumes();

    /** Call this before reporting that a process has ended, since a limit may be the reason. */
    default void checkLimits(boolean hasFailed) {}

    /** Why this node has ended the processes, unless the submitter learns that in another way. */
    default Optional<String> whyStopped() {
        return Optional.empty();
    }

    /** What else the submitter must hear once the processes are gone. {@code inDoubt} if some rank did not end by itself. */
    default List<StepReport> lastReports(boolean inDoubt) throws IOException {
        return List.of();
    }

    /** The processes go on without this agent. */
    default void detach() {}

    /** The processes are gone. */
    @Override
    void close();
}
