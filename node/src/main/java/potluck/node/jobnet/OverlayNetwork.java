package potluck.node.jobnet;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.platform.host.Nic;

/** A network of the job's own, whose packets the agents carry. {@code reason} is why no other would do. */
record OverlayNetwork(OverlayPlan plan, String reason, List<Survey.Obstacle> obstacles) implements JobNetwork {
    @Override
    public Map<NodeId, Nic> interfaces() {
        return plan.nodes().stream().collect(Collectors.toMap(node -> node, plan::nicOf));
    }

    @Override
    public List<NodeId> overlay() {
        return plan.nodes();
    }

    @Override
    public String describe() {
        return "overlay, since " + reason;
    }

    @Override
    public Optional<Failure> retest() {
        return Optional.empty();
    }

    @Override
    public void doubt() {}
}
