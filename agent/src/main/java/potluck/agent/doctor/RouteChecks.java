package potluck.agent.doctor;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.network.Nat;
import potluck.mesh.network.Route;
import potluck.node.jobnet.NetworkChooser;
import potluck.node.jobnet.Overlays;
import potluck.platform.host.Endpoint;
import potluck.platform.settings.Settings;
import potluck.protocol.local.Finding;
import potluck.protocol.local.NodeSummary;

/** Judges how the agents reach each other, and whether jobs can have an overlay network. */
final class RouteChecks {
    private RouteChecks() {}

    /** {@code outOfReach} are the names of members that {@code self} has no way to. */
    static List<Finding> paths(String self, List<NodeSummary> nodes, List<String> outOfReach) {
        List<Finding> findings = new ArrayList<>();
        for (String name : outOfReach) {
            findings.add(Check.PATHS.error(
                    List.of(name),
                    name + " is in the pool, but " + self + " cannot reach it, and no member relays between them",
                    "on a member that both can dial, run `potluck stop` and `potluck start --relay`"));
        }
        List<NodeSummary> others =
                nodes.stream().filter(node -> !node.self() && node.answering()).toList();
        List<NodeSummary> direct = others.stream()
                .filter(node -> node.path().equals(Route.Kind.DIRECT.label()))
                .toList();
        if (!direct.isEmpty()) {
            double longest = direct.stream()
                    .mapToDouble(node -> Objects.requireNonNullElse(node.roundTripMs(), 0.0))
                    .max()
                    .orElseThrow();
            findings.add(Check.PATHS.ok(self + " reaches " + Text.count(direct.size(), "node")
                    + " directly, with round trips of up to " + NodeSummary.millis(longest)));
        }
        others.stream()
                .filter(node -> !direct.contains(node))
                .forEach(
                        node -> findings.add(Check.PATHS.ok(self + " to " + node.name() + ": " + node.describePath())));
        return findings;
    }

    /** Being behind NAT is no fault. It is worth a warning only where it makes traffic take a relay. */
    static List<Finding> nat(List<NodeInfo> nodes) {
        List<Finding> findings = new ArrayList<>();
        long routers = nodes.stream()
                .flatMap(node -> node.nat().stream())
                .map(Nat::address)
                .distinct()
                .count();
        for (NodeInfo node : nodes) {
            node.nat().ifPresent(nat -> {
                String behind = node.name() + " is behind NAT, at " + nat.address();
                String forward = "forward TCP port "
                        + node.endpoints().stream()
                                .mapToInt(Endpoint::port)
                                .findFirst()
                                .orElse(Settings.DEFAULT_PORT) + " of its router to it, and start it with --advertise "
                        + nat.address();
                if (!node.advertised().isEmpty())
                    findings.add(Check.NAT.ok(
                            behind + ", and advertises " + node.advertised().get(0)));
                else if (nat.keepsPorts())
                    findings.add(Check.NAT.ok(behind
                            + "; its router keeps ports, so holes can be punched. For a direct path, " + forward));
                else if (routers == 1)
                    findings.add(Check.NAT.ok(behind
                            + "; its router changes ports. For others behind NAT to reach it directly, " + forward));
                else
                    findings.add(Check.NAT.warning(
                            List.of(node.name()),
                            behind + "; its router changes ports, so others behind NAT need a relay to reach it",
                            forward));
            });
        }
        return findings;
    }

    /** A node that cannot make an overlay is pointed out only where some job would need one. */
    static List<Finding> overlay(List<NodeInfo> nodes, Map<NodeId, SelfReport> reports, boolean needed) {
        List<Finding> findings = new ArrayList<>();
        long strays = 0;
        for (NodeInfo node : nodes) {
            node.overlayProblem().ifPresent(problem -> {
                String words =
                        node.name() + " cannot take part in jobs across NAT or firewalls, since " + problem.cause();
                String remedy = NetworkChooser.remedyOn(node, problem);
                findings.add(
                        needed
                                ? Check.OVERLAY.warning(List.of(node.name()), words, remedy)
                                : Check.OVERLAY.ok(words + "; no job needs that now. To mend it: " + remedy));
            });
            Overlays.Dropped dropped =
                    Objects.requireNonNull(reports.get(node.id())).dropped();
            strays += dropped.strays();
            if (dropped.bad() > 0) {
                findings.add(
                        Check.OVERLAY.warning(
                                List.of(node.name()),
                                node.name() + " has dropped " + Text.count(dropped.bad(), "malformed or forged packet")
                                        + " of jobs",
                                "a member runs a faulty or altered potluck; upgrade all nodes, or evict the one that you suspect"));
            }
        }
        return Check.OVERLAY.orOk(
                findings,
                "every node can make an overlay network"
                        + (strays == 0
                                ? ""
                                : "; packets for a job that had ended were dropped " + Text.count(strays, "time")));
    }

    static List<Finding> wsl(List<NodeInfo> nodes, Map<NodeId, SelfReport> reports) {
        return nodes.stream()
                .filter(node -> Objects.requireNonNull(reports.get(node.id())).wsl())
                .map(node -> wsl(node.name()))
                .toList();
    }

    /** Its settings are on the Windows side, so whether they are right cannot be seen from here. */
    static Finding wsl(String node) {
        return Check.WSL.warning(
                List.of(node),
                node
                        + " runs in WSL2, which by default stops Linux, and the agent with it, 15 s after its last window is closed",
                "in %UserProfile%\\.wslconfig, set instanceIdleTimeout=-1 under [general] and vmIdleTimeout=-1 under [wsl2], then run `wsl --shutdown`");
    }
}
