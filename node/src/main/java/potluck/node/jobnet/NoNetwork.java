package potluck.node.jobnet;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.platform.host.Nic;

/** For a job on one machine, or one without MPI. */
public record NoNetwork() implements JobNetwork {
    @Override
    public Map<NodeId, Nic> interfaces() {
        return Map.of();
    }

    @Override
    public String describe() {
        return "none needed";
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
