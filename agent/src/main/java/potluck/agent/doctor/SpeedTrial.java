package potluck.agent.doctor;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Finding;

/** Times one computation on every node, and picks out those that would hold a job back. */
final class SpeedTrial {
    private static final int SECOND_LOOKS = 2;

    private final Scheduler scheduler;
    private final List<NodeInfo> nodes;
    private final ToDoubleFunction<NodeInfo> meter;
    private final Map<NodeId, Double> best = new ConcurrentHashMap<>();

    private SpeedTrial(Scheduler scheduler, List<NodeInfo> nodes, ToDoubleFunction<NodeInfo> meter) {
        this.scheduler = scheduler;
        this.nodes = nodes;
        this.meter = meter;
    }

    /** Blocks. {@code meter} gives a node's Mflop/s, or 0 if it does not answer. */
    static List<Finding> run(Scheduler scheduler, List<NodeInfo> nodes, ToDoubleFunction<NodeInfo> meter) {
        SpeedTrial trial = new SpeedTrial(scheduler, nodes, meter);
        trial.measure(nodes);
        for (int look = 0; look < SECOND_LOOKS; look++) trial.measure(trial.slow());
        return Check.SPEED.orOk(
                trial.slow().stream().map(trial::blame).toList(),
                "no node would hold a job back; Mflop/s on one core: "
                        + nodes.stream()
                                .map(node -> node.name() + " " + Math.round(trial.speed(node)))
                                .collect(Collectors.joining(", ")));
    }

    /** Nodes on one kernel share processors, so they take turns. */
    private void measure(List<NodeInfo> some) {
        scheduler.map(
                some.stream()
                        .collect(Collectors.groupingBy(node -> node.machine().kernel()))
                        .values(),
                turns -> {
                    turns.forEach(node -> best.merge(node.id(), meter.applyAsDouble(node), Math::max));
                    return true;
                });
    }

    private double speed(NodeInfo node) {
        return best.getOrDefault(node.id(), 0.0);
    }

    /** A node that lends no slots runs no ranks, so it neither sets the pace nor holds anyone back. */
    private Stream<NodeInfo> lenders() {
        return nodes.stream().filter(node -> node.slots() > 0);
    }

    private double usual() {
        return PeerComparison.usual(lenders().mapToDouble(this::speed).filter(speed -> speed > 0));
    }

    private List<NodeInfo> slow() {
        double usual = usual();
        return lenders()
                .filter(node -> speed(node) <= 0 || PeerComparison.lags(speed(node), usual))
                .toList();
    }

    private Finding blame(NodeInfo node) {
        return Check.SPEED.warning(
                List.of(node.name()),
                speed(node) <= 0
                        ? node.name() + " did not finish the computation in time"
                        : node.name() + " computes at " + Math.round(100 * speed(node) / usual())
                                + "% of the usual speed (" + Math.round(speed(node)) + " against " + Math.round(usual())
                                + " Mflop/s), and ranks that work in step wait for the slowest",
                "see whether " + node.name() + " is busy, hot or saving power, or keep it out of jobs with --exclude "
                        + node.name());
    }
}
