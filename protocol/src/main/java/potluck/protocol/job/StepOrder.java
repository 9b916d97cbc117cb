package potluck.protocol.job;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.core.Quantities;

/** What the submitter tells one node about its part in a step. The node answers with {@link potluck.core.allocation.StepReport}s. */
public sealed interface StepOrder {
    /** In place of a stub's call: the process is the launcher. */
    long LAUNCHER = -1;

    /** One of a step's programs, and the ranks that run it. With {@code readInput} each gets the step's input, and not rank 0 alone. */
    record Ranks(int first, int count, JobCommand program, boolean readInput) {
        /** As {@code first}: all but the words of {@code program} are for the processes that ranks spawn there. */
        public static final int SPAWNED = -1;

        public Ranks {
            if (first < SPAWNED || count < 1 || count > Quantities.MAX_SLOTS)
                throw new IllegalArgumentException("not a range of ranks");
        }
    }

    /**
     * What a node's supervisor must know before anything starts.
     *
     * @param ranks empty where only the launcher runs
     * @param pmiJob the step's number for Open MPI if the node is to serve PMI, and otherwise 0
     * @param stubHosts for the launcher's node: the hosts for which it may call the stub
     * @param spawns whether ranks may start more processes, so that the stub may be called for a host again
     * @param hostfile for a launcher in the sandbox, which finds it in the step's directory as {@link #HOSTFILE}
     * @param takesCommands for a script on a worker: its calls of launchers are to be passed on to the submitter
     * @param addresses by the names that are to lead there
     * @param gpusPerRank 0 if every rank is to see all the GPUs that the job has on the node
     */
    record Setup(
            List<Ranks> ranks,
            int pmiJob,
            List<String> stubHosts,
            boolean spawns,
            @Nullable String hostfile,
            boolean takesCommands,
            Map<String, String> addresses,
            int gpusPerRank) {
        public static final String HOSTFILE = "hostfile";

        public Setup {
            addresses.forEach((name, address) -> {
                if (!name.matches("[\\w.-]{1,253}") || !address.matches("[\\d.]{7,15}"))
                    throw new IllegalArgumentException("not a node's name and address");
            });
            if (ranks.stream().mapToLong(Ranks::count).sum() > 2 * Quantities.MAX_SLOTS)
                throw new IllegalArgumentException("the step has more ranks than any node can have");
        }
    }

    /** Starts the launcher, a daemon, or the parent of the node's ranks. For spawned ranks more may follow, and {@code call} tells them apart. */
    record Start(long call, JobCommand command, Setup setup) implements StepOrder {}

    /** Every rank has arrived at that barrier, and these are all their pairs. A repeat does no harm. */
    @SuppressWarnings("ArrayRecordComponent") // It is only passed on.
    record EndBarrier(int barrier, byte[] pairs) implements StepOrder {}

    /** Lets the stub or the command of that call exit. A command first prints {@code text}, on stderr unless {@code status} is 0. */
    record Answer(long call, int status, String text) implements StepOrder {}

    record Signal(int number) implements StepOrder {}

    /** So many frames of a kept step's output are safe at the submitter. */
    record Acknowledge(long frames) implements StepOrder {}

    /** Ends the processes, after a grace. It is answered even if the step never started there. */
    record End(long graceMillis) implements StepOrder {}
}
