package potluck.node.jobnet;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.host.Nic;

/** A network that the job's machines are on already. MPI uses it directly. */
record HostNetwork(NetworkPlanner planner, List<NodeInfo> machines, long plannedAt, NetworkPlanner.Plan plan)
        implements JobNetwork {
    @Override
    public Map<NodeId, Nic> interfaces() {
        return plan.nics();
    }

    @Override
    public String describe() {
        return plan.reason();
    }

    @Override
    public List<Survey.Obstacle> obstacles() {
        return plan.obstacles();
    }

    @Override
    public Optional<Failure> retest() {
        return planner.newlyClosed(machines, plannedAt);
    }

    @Override
    public void doubt() {
        planner.doubt(machines);
    }
}
