package potluck.agent.job.attempt;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.Layout;
import potluck.agent.jobnet.JobNetwork;
import potluck.agent.jobnet.Survey;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.host.Nic;

/**
 * An attempt whose ranks have all started and outlive their agents, as a later agent must know it.
 *
 * @param boot tells this start of the machine from others
 * @param launchedAtMillis by the machine's clock
 * @param editsFromNanos since 1970: a file of the user's that changes after this is never replaced
 */
public record KeptLaunch(
        List<Host> hosts,
        List<Nic> interfaces,
        boolean hasProcessesHere,
        String boot,
        long launchedAtMillis,
        long editsFromNanos) {
    /** {@code interfaces} are those of {@link Layout#machines}. It was tested when the attempt began. */
    JobNetwork network(NodeInfo self) {
        List<NodeInfo> machines = Layout.machines(self, hosts);
        Map<NodeId, Nic> nics = new HashMap<>();
        for (int i = 0; i < machines.size(); i++) nics.put(machines.get(i).id(), interfaces.get(i));
        return new EarlierNetwork(nics);
    }

    private record EarlierNetwork(@Override Map<NodeId, Nic> interfaces) implements JobNetwork {
        @Override
        public String describe() {
            return "as before the agent restarted";
        }

        @Override
        public List<Survey.Obstacle> obstacles() {
            return List.of();
        }

        @Override
        public Optional<Failure> retest() {
            return Optional.empty();
        }

        @Override
        public void doubt() {}
    }
}
