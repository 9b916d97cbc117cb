package potluck.coordinator.plan;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import potluck.core.NodeId;
import potluck.mpi.Installation;
import potluck.mpi.Launcher;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.StepOrder;
import potluck.protocol.job.Word;

/**
 * All that was decided for one launch. Running it needs no file of the user's, so a patient job's journal keeps it, and
 * an agent that has restarted goes on from it with nothing inspected again.
 *
 * @param nodes the submitter's first, if anything runs there, and then the workers'
 */
public record StepPlan(Layout layout, Method method, List<NodePlan> nodes, Observing observing) {
    /** Who starts the ranks. */
    public sealed interface Method {}

    /** Each node starts its own ranks, which use no MPI. */
    public record Direct() implements Method {}

    /** Each node starts its own ranks, and serves them PMI. */
    public record ServedPmi() implements Method {}

    /** The MPI's launcher runs on the submitter's node, and calls {@code stub} for a daemon on each other host. */
    public record ByLauncher(Installation mpi, String stub) implements Method {}

    /**
     * One node's part.
     *
     * @param command the launcher, the parent of the node's ranks, or a daemon whose words the launcher has yet to give
     * @param mpiPrograms for such a daemon: the words that start each program of the MPI there
     */
    public record NodePlan(
            NodeId node, JobCommand command, Map<String, List<Word>> mpiPrograms, StepOrder.Setup setup) {}

    /** {@code whyUnobserved} is empty if the ranks have the observer, or no MPI. */
    public record Observing(boolean isObserved, String whyUnobserved) {}

    public boolean usesMpi() {
        return !(method instanceof Direct);
    }

    public boolean runsOn(NodeId node) {
        return nodes.stream().anyMatch(each -> each.node().equals(node));
    }

    /** The order for the host that the launcher has called the stub for. {@code line} is what it would have given ssh. */
    public StepOrder.Start daemon(NodeId node, long call, String line) {
        ByLauncher launcher = (ByLauncher) method;
        NodePlan plan = nodes.stream()
                .filter(each -> each.node().equals(node))
                .findFirst()
                .orElseThrow();
        List<Word> words = Launcher.of(launcher.mpi())
                .daemonCommand(
                        layout.launch(),
                        line,
                        launcher.stub(),
                        name -> Objects.requireNonNull(plan.mpiPrograms().get(name)));
        return new StepOrder.Start(call, plan.command().withArguments(words), plan.setup());
    }
}
