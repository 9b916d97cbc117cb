package potluck.agent.worker;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.share.JobTicket;

/**
 * What a submitter asks of one worker.
 *
 * @param bundles the names of the job's read-only bundles
 * @param sources whom to fetch files from, nearest first
 * @param rankScript what each rank runs, in the shell
 * @param hostname what the job should see, which differs from the machine's where two of its machines have one name
 * @param interpreter a program that the worker must have
 * @param mpi4py the MPI library that the interpreter's mpi4py must be built for
 */
public record Order(
        Attempt attempt,
        int ranks,
        JobTicket ticket,
        List<String> bundles,
        List<NodeId> sources,
        String rankScript,
        String hostname,
        @Nullable String interpreter,
        @Nullable String mpi4py,
        String user,
        String command) {
    public Order {
        boolean plainNames = bundles.stream().allMatch(name -> name.matches("[a-z]{1,16}"));
        if (ranks < 1
                || !plainNames
                || !hostname.matches("[\\w.-]{1,64}")
                || (interpreter != null && interpreter.contains("/"))) {
            throw new IllegalArgumentException("not an order");
        }
    }
}
