package potluck.node.process;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import potluck.core.reservation.Attempt;
import potluck.platform.lasting.LastingProcess;
import potluck.protocol.job.StepOrder;
import potluck.protocol.process.ProcessSpec;

/** Starts the supervisors of one agent's jobs. */
public interface Supervisors {
    /** Ranks that all run {@code spec}. With {@code readInput} each gets the step's input, and not rank 0 alone. */
    record RankGroup(int first, int count, ProcessSpec spec, boolean readInput) {
        /** With variables that come after all others. */
        RankGroup with(List<ProcessSpec.Variable> more) {
            return new RankGroup(
                    first, count, spec.toBuilder().environment(more).build(), readInput);
        }

        /**
         * Those ranks, on a host where they see the job's files under {@code root}. Hydra lays the launcher's variables
         * over a spawned process's, so that is given those of its own host, {@code ofHost}, again. {@code ofRanks} are those
         * that all ranks have otherwise than their daemon.
         */
        public static List<RankGroup> at(
                String root,
                List<StepOrder.Ranks> ranks,
                List<ProcessSpec.Variable> ofHost,
                List<ProcessSpec.Variable> ofRanks) {
            List<ProcessSpec.Variable> ofSpawned =
                    Stream.concat(ofHost.stream(), ofRanks.stream()).toList();
            return ranks.stream()
                    .map(each -> new RankGroup(
                            each.first(),
                            each.count(),
                            each.program()
                                    .at(root, 0, each.first() == StepOrder.Ranks.SPAWNED ? ofSpawned : ofRanks)
                                    .build(),
                            each.readInput()))
                    .toList();
        }
    }

    /** A new private directory for one step. It is deleted when that step's processes are closed. */
    Path newDirectory() throws IOException;

    /** {@code ranks} may be empty, where only the launcher runs. */
    JobProcesses open(Path directory, List<RankGroup> ranks, NodeStep.Listener listener, Supervision supervision)
            throws IOException;

    /** In place of {@link #newDirectory}, for a step of that attempt whose processes outlive the agent. */
    Path keptDirectory(Attempt attempt, int step) throws IOException;

    /** The same for a script's own files, which stay for as long as any step of that attempt does. It is not made. */
    Path scriptDirectory(Attempt attempt);

    /** Whether there are such processes. */
    boolean isKept(Attempt attempt, int step);

    /** Ends those of all its steps, and returns when they are gone. */
    void discard(Attempt attempt);

    /** The native program, for its other roles. */
    Path program() throws IOException;

    /** The file of the user namespace in which this agent makes jobs' networks and mounts, so that any two go together. */
    String userNamespace() throws IOException;

    /** For a process that holds something of a job, and ends with this agent. */
    LastingProcess.Place newPlace() throws IOException;

    /** For one that waits as long as that attempt does for the next agent, which finds it by the same {@code name}. {@link #discard} ends it. */
    LastingProcess.Place keptPlace(Attempt attempt, String name, long patienceMillis) throws IOException;
}
