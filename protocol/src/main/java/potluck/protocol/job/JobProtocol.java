package potluck.protocol.job;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.Ending;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Quantities;
import potluck.core.WaitStatus;
import potluck.core.ranks.RankState;
import potluck.core.reservation.Attempt;

/**
 * One attempt at a job, between its submitter and one worker. It uses several streams, so that neither output nor
 * files can delay an order to end. Those for a live directory and for software carry {@link potluck.protocol.files.FileCall}s.
 *
 * <pre>
 * control, opened by the submitter           output and results, opened by the worker
 *
 * Order, TICKET  --&gt;
 *                &lt;--  Fetching..., Ready
 * StartStep      --&gt;                          for each step:
 * STDIN, Signal  --&gt;  &lt;--  RankStarted...     &lt;--  StreamHeader, then STDOUT and STDERR frames
 * EndStep        --&gt;  &lt;--  StepEnded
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
    /** A step in four bytes, then input for its rank 0, which is empty at the end. The next follows {@link InputTaken}. */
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

        public Order resumingAfter(long frames) {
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
                    outages.resumingAfter(frames));
        }
    }

    public sealed interface ToWorker {}

    /** One of a step's programs, and the ranks that run it. With {@code readInput} each gets the step's input, and not rank 0 alone. */
    public record Ranks(int first, int count, JobCommand program, boolean readInput) {
        /** As {@code first}: all but the words of {@code program} are for the processes that ranks spawn there. */
        public static final int SPAWNED = -1;

        public Ranks {
            if (first < SPAWNED || count < 1 || count > Quantities.MAX_SLOTS)
                throw new IllegalArgumentException("not a range of ranks");
        }
    }

    /**
     * {@code daemon} starts the ranks. For spawned ones, more may follow; {@code call} tells them apart.
     *
     * @param pmiJob the step's number for Open MPI if the worker is to serve PMI, and otherwise 0
     */
    public record StartStep(int step, long call, JobCommand daemon, List<Ranks> ranks, int pmiJob)
            implements ToWorker {}

    /** Every rank has sent {@link AtBarrier}, and these are all their pairs. */
    @SuppressWarnings("ArrayRecordComponent") // It is only passed on.
    public record EndBarrier(int step, byte[] pairs) implements ToWorker {}

    public record Signal(int step, int number) implements ToWorker {}

    /** Answered by {@link StepEnded}, even if the step never started here. */
    public record EndStep(int step, long graceMillis) implements ToWorker {}

    /** So many frames of a kept step's output are safe at the submitter. */
    public record Acknowledge(int step, long frames) implements ToWorker {}

    /** Answered by a {@link Seen} for each rank that has an observer, and then by one with none. */
    public record Look(int step, long look, RankState.Depth depth) implements ToWorker {}

    /** The worker is to open a stream that leads to one command beside the step's ranks. */
    public record Visit(int step) implements ToWorker {}

    public record Collect() implements ToWorker {}

    public sealed interface FromWorker {}

    public record Fetching(long bytes, long totalBytes) implements FromWorker {}

    /**
     * The worker can start a step.
     *
     * @param mounted whether it reads the job's files from a share
     * @param served whether its ranks work in a directory that the submitter's agent serves
     * @param keptAt where it will keep results that the submitter does not store
     */
    public record Ready(
            boolean mounted,
            boolean served,
            long fetchedBytes,
            @Nullable String keptAt) implements FromWorker {}

    public record Failed(Failure failure) implements FromWorker {}

    /** The other steps can go on. */
    public record StepFailed(int step, Failure failure) implements FromWorker {}

    /** The worker is being taken back, and the job has so long to save itself. */
    public record Recalled(String reason, long graceMillis) implements FromWorker {}

    /** Why the worker cannot go on, where another could. */
    public record Leaving(String reason) implements FromWorker {}

    public record RankStarted(int step, int rank) implements FromWorker {}

    public record RankEnded(int step, int rank, WaitStatus status) implements FromWorker {}

    public record Unfinalized(int step, int rank) implements FromWorker {}

    /** A rank has said that its work is complete. */
    public record Complete(int step) implements FromWorker {}

    /** {@code pairs} are the keys and values that the rank has put since its last barrier. */
    @SuppressWarnings("ArrayRecordComponent") // It is only passed on.
    public record AtBarrier(int step, int rank, byte[] pairs) implements FromWorker {}

    public record Aborted(int step, int rank, int status) implements FromWorker {}

    public record Seen(long look, @Nullable RankState rank) implements FromWorker {}

    /** {@code leavesCore} tells whether the worker writes core files where ranks run. */
    public record Crashed(int step, RankState rank, boolean leavesCore) implements FromWorker {}

    public record DaemonEnded(int step, long call, Ending ending) implements FromWorker {}

    /** One of the files that ranks wrote in their home, which does not come back. */
    public record LeftInHome(int step, String path) implements FromWorker {}

    public record InputTaken(int step) implements FromWorker {}

    /** With {@code printed}, the step has an output stream, whose end may still be on its way. */
    public record StepEnded(int step, boolean printed) implements FromWorker {}

    /** The first frame of a stream that a worker opens. Only output has a step, and the number of its first frame. */
    public record StreamHeader(Attempt attempt, int step, long firstFrame) {}
}
