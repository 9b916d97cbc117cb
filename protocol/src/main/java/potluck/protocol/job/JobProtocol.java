package potluck.protocol.job;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.allocation.StepReport;
import potluck.core.ranks.RankState;
import potluck.core.reservation.Attempt;

/**
 * One attempt at a job, between its submitter and one worker. It uses several streams, so that neither output nor
 * files can delay an order to end. Those for the workspace and for software carry {@link potluck.protocol.files.FileCall}s.
 *
 * <pre>
 * control, opened by the submitter           output and results, opened by the worker
 *
 * Order, TICKET  --&gt;
 *                &lt;--  Fetching..., Ready
 * ToStep         --&gt;                          for each step:
 * STDIN          --&gt;  &lt;--  FromStep...        &lt;--  StreamHeader, then STDOUT and STDERR frames
 * ToStep (End)   --&gt;  &lt;--  StepEnded
 * Collect        --&gt;                          &lt;--  StreamHeader, then the share's stream of results
 * STORED         --&gt;
 * </pre>
 *
 * The submitter closes the control stream once it has read the results, or gives up. The worker then deletes the job's
 * files. But without {@link #STORED}, it keeps their results, and offers them again under a {@link ResultsLabel}.
 */
public final class JobProtocol {
    /** One of the records below, as JSON. */
    public static final char MESSAGE = 'm';
    /** After the order: the share's ticket for the job's files, as JSON. */
    public static final char TICKET = 't';
    /** A step in four bytes, then input for its ranks, which is empty at the end. The next follows {@link InputTaken}. */
    public static final char STDIN = '0';
    /** A rank in four bytes, then what it printed. A frame with nothing printed is the last. */
    public static final char STDOUT = '1';

    public static final char STDERR = '2';
    /** From the worker, every second. Empty. */
    public static final char ALIVE = 'k';

    /** From the submitter: all of this worker's results are in files there. Empty. */
    public static final char STORED = 's';

    private static final int MAX_OVERLAY_NODES = 65_000;

    private JobProtocol() {}

    /**
     * What a submitter asks of one worker.
     * @param slotsOf the attempt that holds the slots and has the network. It differs where a step of an allocation
     *     needs other files than the allocation's own.
     * @param job as the volunteer is to see it
     * @param ranks those that have a slot; a job that oversubscribes has more
     * @param bundles the names of the job's read-only bundles
     * @param sources whom to fetch files from, nearest first
     * @param overlay the machines of the job's overlay network in the order of their addresses, if it has one
     * @param hostname what the job should see, which differs from the machine's where two of its machines have one name
     * @param uid the number by which the submitter's machine knows the user
     * @param interpreter a program that the worker must have
     * @param mpi4py the MPI library that the interpreter's mpi4py must be built for
     */
    public record Order(
            Attempt attempt,
            Attempt slotsOf,
            JobId job,
            int ranks,
            List<String> bundles,
            List<NodeId> sources,
            List<NodeId> overlay,
            String hostname,
            OwnPaths ownPaths,
            @Nullable String interpreter,
            @Nullable String mpi4py,
            String user,
            int uid,
            String command,
            OutageTerms outages) {
        public Order {
            boolean plainNames = bundles.stream().allMatch(name -> name.matches("[a-z]{1,16}"));
            if (ranks < 1
                    || uid < 0
                    || !plainNames
                    || overlay.size() > MAX_OVERLAY_NODES
                    || !hostname.matches("[\\w.-]{1,64}")
                    || (interpreter != null && interpreter.contains("/")))
                throw new IllegalArgumentException("not an order");
        }

        public Order resuming() {
            return new Order(
                    attempt,
                    slotsOf,
                    job,
                    ranks,
                    bundles,
                    sources,
                    overlay,
                    hostname,
                    ownPaths,
                    interpreter,
                    mpi4py,
                    user,
                    uid,
                    command,
                    outages.resuming());
        }
    }

    public sealed interface ToWorker {}

    /** Before that step's orders are repeated: its processes run already, and the submitter has so many frames of their output. */
    public record Attach(int step, long framesHad) implements ToWorker {
        public Attach {
            if (framesHad < 0) throw new IllegalArgumentException("not a count of frames");
        }
    }

    public record ToStep(int step, StepOrder order) implements ToWorker {}

    /** Answered by a {@link Seen} for each rank that has an observer, and then by one with none. */
    public record Look(int step, long look, RankState.Depth depth) implements ToWorker {}

    /** The worker is to open a stream that leads to one command beside the step's ranks. */
    public record Visit(int step) implements ToWorker {}

    /** Answered by {@link RankOf}. */
    public record WhoIs(long thread) implements ToWorker {}

    public record Collect() implements ToWorker {}

    public sealed interface FromWorker {}

    public record Fetching(long bytes, long totalBytes) implements FromWorker {}

    /**
     * The worker can start a step.
     *
     * @param mounted whether it reads the job's files from a share
     * @param served whether its ranks work in a directory that the submitter's agent serves
     * @param keptAt where it will keep results that the submitter does not store
     * @param meetingPort the first of some that no other job has there
     */
    public record Ready(
            boolean mounted,
            boolean served,
            long fetchedBytes,
            @Nullable String keptAt,
            int meetingPort) implements FromWorker {}

    public record Failed(Failure failure) implements FromWorker {}

    /** {@code rank} is negative if that thread is of no rank. */
    public record RankOf(long thread, int rank) implements FromWorker {}

    /** Before anything of that step starts there. Until this has come, the step has had no effect, and can be ordered again. */
    public record Begins(int step) implements FromWorker {}

    public record FromStep(int step, StepReport report) implements FromWorker {}

    /** The worker is being taken back, and the job has so long to save itself. */
    public record Recalled(String reason, long graceMillis) implements FromWorker {}

    /** Why the worker cannot go on, where another could. */
    public record Leaving(String reason) implements FromWorker {}

    public record Seen(long look, @Nullable RankState rank) implements FromWorker {}

    /** Unless {@code isRead}, no rank there reads input any more. */
    public record InputTaken(int step, boolean isRead) implements FromWorker {}

    /** In place of {@link StepReport.Drained}. With {@code printed}, the step has an output stream, whose end may still be on its way. */
    public record StepEnded(int step, boolean printed) implements FromWorker {}

    /** The first frame of a stream that a worker opens. Only output has a step, and the number of its first frame. With {@code resumes}, a workspace has its handles from before a restart. */
    public record StreamHeader(Attempt attempt, int step, long firstFrame, boolean resumes) {}
}
