package potluck.agent.doctor;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import potluck.core.Failure;
import potluck.mesh.membership.NodeInfo;
import potluck.node.jobnet.Probes;
import potluck.node.jobnet.Reach;
import potluck.node.jobnet.Survey;
import potluck.protocol.local.Finding;

/**
 * Judges the probes between machines.
 *
 * @param sound the machines that are left when those to blame are taken away
 */
record PathChecks(List<Finding> findings, Survey sound) {
    static PathChecks of(Survey probed) {
        List<Finding> findings = new ArrayList<>();
        Map<Probes.Pair, List<Reach>> results = probed.results();

        List<NodeInfo> left = new ArrayList<>(probed.nodes());

        boolean overlay = probed.anOverlayWouldPass()
                && left.stream().allMatch(node -> node.overlayProblem().isEmpty());
        blame(
                Check.REACHABILITY,
                left,
                new Survey(probed.nodes(), withSmallPackets(results), probed.asked()),
                overlay,
                findings);
        if (findings.isEmpty()) {
            findings.add(Check.REACHABILITY.ok(
                    left.size() == 1
                            ? "all nodes are on one machine, so ranks need no network"
                            : "all " + left.size() + " machines reach each other on the ports that ranks use"));
        }
        blame(Check.PACKET_SIZE, left, probed, false, findings);
        return new PathChecks(
                findings,
                probed.among(probed.nodes().stream().filter(left::contains).toList()));
    }

    private static void blame(
            Check check, List<NodeInfo> left, Survey probed, boolean overlay, List<Finding> findings) {
        for (Survey.Obstacle obstacle : probed.among(List.copyOf(left)).obstacles()) {
            String node = obstacle.node().name();
            Failure failure = obstacle.failure();
            findings.add(
                    overlay
                            ? check.warning(
                                    List.of(node),
                                    "jobs with " + node + " use the slower overlay network, since " + failure.problem()
                                            + ": " + failure.cause(),
                                    "for a direct network, " + failure.remedy())
                            : check.error(node, failure));
            left.remove(obstacle.node());
        }
    }

    /** The results as they would be if no packet were large. */
    private static Map<Probes.Pair, List<Reach>> withSmallPackets(Map<Probes.Pair, List<Reach>> results) {
        Set<Reach.Outcome> bySize = Set.of(Reach.Outcome.LARGE_PACKETS_LOST, Reach.Outcome.LARGE_REPLIES_LOST);
        Map<Probes.Pair, List<Reach>> small = new HashMap<>();
        results.forEach((pair, reaches) -> small.put(
                pair,
                reaches.stream()
                        .map(reach -> bySize.contains(reach.outcome())
                                ? new Reach(reach.address(), Reach.Outcome.OK, "")
                                : reach)
                        .toList()));
        return small;
    }
}
