package potluck.node.jobnet;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.Nat;
import potluck.mesh.network.Route;
import potluck.mesh.network.Routes;
import potluck.protocol.spec.JobSpec;

/** Decides between a network that a job's machines are on already and an overlay, and knows which nodes are near. */
public final class NetworkChooser {
    private final Roster roster;
    private final Routes routes;
    private final NetworkPlanner planner;

    public NetworkChooser(Roster roster, Routes routes, NetworkPlanner planner) {
        this.roster = roster;
        this.routes = routes;
        this.planner = planner;
    }

    /** {@code machines} has one node of each machine, the submitter first. Blocks while it tests. */
    public JobNetwork networkFor(List<NodeInfo> machines, boolean needsNetwork, JobSpec.Network wish) {
        if (wish == JobSpec.Network.OVERLAY) return overlay(machines, "--network says so");
        if (machines.size() == 1 || !needsNetwork) return new NoNetwork();
        List<NodeInfo> isolating = machines.stream()
                .skip(1)
                .filter(node -> isolatesGuests(roster, node))
                .toList();
        if (!isolating.isEmpty()) {
            return wish == JobSpec.Network.AUTO
                    ? overlay(machines, isolating.get(0).name() + " keeps jobs off its networks")
                    : planner.refused(
                            machines,
                            isolating.stream()
                                    .map(NetworkChooser::refusesDirect)
                                    .toList());
        }
        if (wish == JobSpec.Network.DIRECT) return planner.direct(machines);
        Optional<NodeInfo> unable = machines.stream()
                .filter(node -> node.overlayProblem().isPresent())
                .findFirst();
        if (unable.isPresent()) return withoutOverlay(machines, unable.get());
        Function<String, JobNetwork> overlay = reason -> overlay(machines, reason);
        return natBetween(machines).map(overlay).orElseGet(() -> planner.directOr(machines, overlay));
    }

    /** One agent starts all the ranks of its machine, so the wish of any agent there holds for it. */
    public static boolean isolatesGuests(Roster roster, NodeInfo node) {
        return roster.all().stream().anyMatch(other -> other.isolatesGuests() && other.sharesMachineWith(node));
    }

    private static Survey.Obstacle refusesDirect(NodeInfo node) {
        return new Survey.Obstacle(
                node,
                Failure.cannot(
                        node.name() + " keeps jobs off its networks",
                        "its volunteer has chosen --guest-network none",
                        "leave out --network direct, or add --exclude " + node.name()));
    }

    private static JobNetwork overlay(List<NodeInfo> machines, String reason) {
        List<Survey.Obstacle> obstacles = machines.stream()
                .flatMap(node -> node.overlayProblem().stream()
                        .map(problem -> new Survey.Obstacle(
                                node,
                                Failure.cannot(
                                        "the job needs an overlay network, since " + reason + ", and " + node.name()
                                                + " cannot make one",
                                        problem.cause(),
                                        remedyOn(node, problem)))))
                .toList();
        return new OverlayNetwork(
                new OverlayPlan(machines.stream().map(NodeInfo::id).toList()), reason, obstacles);
    }

    /** The overlay that a job has been on since before this agent started. */
    public static JobNetwork earlierOverlay(List<NodeId> machines) {
        return new OverlayNetwork(new OverlayPlan(machines), "the job began on one", List.of());
    }

    public static String remedyOn(NodeInfo node, Failure problem) {
        return "on " + node.name() + ", " + problem.remedy();
    }

    private JobNetwork withoutOverlay(List<NodeInfo> machines, NodeInfo unable) {
        JobNetwork direct = planner.direct(machines);
        if (direct.obstacles().isEmpty()) return direct;
        Failure problem = unable.overlayProblem().orElseThrow();
        return planner.refused(
                machines,
                direct.obstacles().stream()
                        .map(each -> new Survey.Obstacle(
                                each.node(),
                                new Failure(
                                        each.failure().problem(),
                                        each.failure().cause() + ";\nand " + unable.name()
                                                + " cannot make an overlay network, since " + problem.cause(),
                                        remedyOn(unable, problem) + ";\nor "
                                                + each.failure().remedy(),
                                        each.failure().status())))
                        .toList());
    }

    /** What the circuits show already, which saves the job a test that would wait for answers in vain. */
    private Optional<String> natBetween(List<NodeInfo> machines) {
        NodeInfo self = machines.get(0);
        return machines.stream()
                .skip(1)
                // Two machines that each have a second interface may share a VPN.
                .filter(node -> self.rankNics().size() <= 1 || node.rankNics().size() <= 1)
                .filter(node -> routes.to(node.id())
                        .filter(route -> route.translated()
                                || (route.isRelayed()
                                        && (self.nat().isPresent() || node.nat().isPresent())))
                        .isPresent())
                .map(node -> (node.nat().isEmpty() && self.nat().isPresent() ? self : node).name() + " is behind NAT")
                .findFirst();
    }

    /** Whether {@code node} recently kept a job from running. */
    public boolean isSuspect(NodeInfo node) {
        return planner.isSuspect(node);
    }

    /** Ever larger parts of {@code nodes}: those that reach each other directly, then by punched holes, then by relays. */
    public List<Set<NodeId>> nearestFirst(List<NodeInfo> nodes) {
        Map<NodeId, Integer> distances = nodes.stream().collect(Collectors.toMap(NodeInfo::id, this::distance));
        return distances.values().stream()
                .distinct()
                .sorted()
                .map(most -> distances.keySet().stream()
                        .filter(node -> distances.getOrDefault(node, 0) <= most)
                        .collect(Collectors.toSet()))
                .filter(group -> group.size() < nodes.size())
                .toList();
    }

    /** This node knows only its own routes. What a node's NAT is like tells how the others will reach it. */
    private int distance(NodeInfo node) {
        Optional<Route> route = routes.to(node.id());
        if (route.isEmpty() || node.sharesMachineWith(roster.self())) return 0;
        if (route.get().isPlain()) return isolatesGuests(roster, node) || planner.wasBlocked(node) ? 1 : 0;
        if (route.get().isRelayed()) return 4;
        if (route.get().kind() == Route.Kind.DIRECT && node.nat().isEmpty()) return 1;
        return node.nat().map(Nat::keepsPorts).orElse(true) ? 2 : 3;
    }

    /** How many other machines the pool has. */
    public int otherMachines() {
        return (int) roster.all().stream()
                        .map(node -> node.machine().key())
                        .distinct()
                        .count()
                - 1;
    }

    /** Whether this node has heard from no other machine for longer than lies between heartbeats, twice over. */
    public boolean hearsNobody() {
        return routes.quietMillis() > 6000;
    }
}
