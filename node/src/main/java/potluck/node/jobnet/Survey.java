package potluck.node.jobnet;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.host.Nic;

/** What is known of the paths between some machines, one node of each. The first is the submitter's. */
public record Survey(List<NodeInfo> nodes, Map<Probes.Pair, List<Reach>> results, Set<Probes.Pair> asked) {
    private static final int MOST_TESTED_WHOLLY = 32;

    public Survey(List<NodeInfo> nodes, Map<Probes.Pair, List<Reach>> results) {
        this(nodes, results, Set.copyOf(pairsOf(nodes)));
    }

    /** A node that keeps a job from running, and why. */
    public record Obstacle(NodeInfo node, Failure failure) {}

    /** All pairs, both ways. Of many machines, each has only the first, its neighbours, and a few far ones. */
    public static List<Probes.Pair> pairsOf(List<NodeInfo> nodes) {
        int size = nodes.size();
        Set<Probes.Pair> pairs = new LinkedHashSet<>();
        for (int i = 0; i < size; i++) {
            IntStream partners = size <= MOST_TESTED_WHOLLY
                    ? IntStream.range(0, size)
                    : IntStream.of(0, i + 1, i + 2, i + size / 5, i + size / 2);
            NodeId own = nodes.get(i).id();
            partners.mapToObj(partner -> nodes.get(partner % size).id())
                    .filter(other -> !other.equals(own))
                    .forEach(other -> pairs.addAll(List.of(new Probes.Pair(own, other), new Probes.Pair(other, own))));
        }
        return List.copyOf(pairs);
    }

    /** The same tests, as they bear on {@code some} of the machines. */
    public Survey among(List<NodeInfo> some) {
        return new Survey(some, results, asked);
    }

    private Stream<NodeInfo> partnersOf(NodeInfo node) {
        return nodes.stream().filter(other -> asked.contains(new Probes.Pair(other.id(), node.id())));
    }

    private List<Reach> between(NodeInfo from, NodeInfo to) {
        return results.getOrDefault(new Probes.Pair(from.id(), to.id()), List.of());
    }

    private boolean connects(NodeInfo from, NodeInfo to) {
        return between(from, to).stream().anyMatch(Reach::works);
    }

    /** The interfaces of {@code node} that every other machine reaches. */
    public List<Nic> usable(NodeInfo node) {
        return node.rankNics().stream()
                .filter(nic -> partnersOf(node)
                        .allMatch(other -> between(other, node).stream()
                                .anyMatch(reach ->
                                        reach.works() && reach.address().equals(nic.address()))))
                .toList();
    }

    /** An overlay runs over the agents' own links. It needs every agent, and cannot mend a path that loses large packets. */
    public boolean anOverlayWouldPass() {
        return results.keySet().containsAll(asked)
                && results.values().stream()
                        .flatMap(List::stream)
                        .map(Reach::outcome)
                        .noneMatch(outcome -> outcome == Reach.Outcome.LARGE_PACKETS_LOST
                                || outcome == Reach.Outcome.LARGE_REPLIES_LOST);
    }

    /** The nodes without which the rest all reach each other, the most to blame first. */
    public List<Obstacle> obstacles() {
        List<Obstacle> obstacles = new ArrayList<>();
        Survey rest = this;
        for (Optional<Obstacle> next = worst(); next.isPresent(); next = rest.worst()) {
            NodeInfo blamed = next.get().node();
            obstacles.add(next.get());
            rest = among(
                    rest.nodes.stream().filter(node -> !node.equals(blamed)).toList());
        }
        return obstacles;
    }

    private Optional<Obstacle> worst() {
        if (nodes.size() < 2 || nodes.stream().noneMatch(node -> usable(node).isEmpty())) return Optional.empty();
        // If nothing tells two nodes apart the later is blamed, since no job can do without its submitter.
        Map<NodeId, Double> faults = nodes.stream().collect(Collectors.toMap(NodeInfo::id, this::faults));
        Comparator<NodeInfo> guilt = Comparator.<NodeInfo>comparingDouble(node -> faults.getOrDefault(node.id(), 0.0))
                .thenComparingLong(this::suspicion);
        NodeInfo blamed = nodes.get(0);
        for (NodeInfo node : nodes) {
            if (guilt.compare(node, blamed) >= 0) blamed = node;
        }
        if (faults(blamed) > 0) return Optional.of(new Obstacle(blamed, explain(blamed)));
        NodeInfo split = nodes.stream()
                .filter(node -> usable(node).isEmpty())
                .findFirst()
                .orElseThrow();
        NodeInfo last = nodes.get(nodes.size() - 1);
        return Optional.of(new Obstacle(
                last,
                Failure.cannot(
                        "no one network connects " + last.name() + " and the job's other nodes",
                        "each of them reaches " + split.name() + ", but not on the same address",
                        "put them on one network, or choose nodes that share one with --on")));
    }

    /** For each partner, since the first machine may have more than the others. */
    private double faults(NodeInfo node) {
        return partnersOf(node)
                .mapToLong(other -> (connects(other, node) ? 0 : 1) + (connects(node, other) ? 0 : 1))
                .average()
                .orElse(0);
    }

    /** A firewall is at the end that is called, and NAT at the end that calls. */
    private long suspicion(NodeInfo node) {
        if (node.rankNics().isEmpty()) return Long.MAX_VALUE;
        return partnersOf(node)
                .filter(other -> {
                    boolean unreached =
                            !between(other, node).isEmpty() && !connects(other, node) && !isBehindNat(other, node);
                    return unreached || isBehindNat(node, other);
                })
                .count();
    }

    private boolean isBehindNat(NodeInfo from, NodeInfo to) {
        return mostTelling(from, to)
                .filter(reach -> reach.outcome() == Reach.Outcome.NAT)
                .isPresent();
    }

    private Failure explain(NodeInfo blamed) {
        Stream<List<NodeInfo>> broken = partnersOf(blamed)
                .flatMap(other -> Stream.of(List.of(other, blamed), List.of(blamed, other)))
                .filter(pair -> !connects(pair.get(0), pair.get(1)));
        List<NodeInfo> telling = broken.min(Comparator.comparing(
                        pair -> mostTelling(pair.get(0), pair.get(1))
                                .map(Reach::outcome)
                                .orElse(null),
                        Comparator.nullsLast(Comparator.naturalOrder())))
                .orElseThrow();
        NodeInfo from = telling.get(0);
        NodeInfo to = telling.get(1);
        return mostTelling(from, to)
                .map(reach -> Diagnosis.of(from, to, reach))
                .orElseGet(() -> Diagnosis.untested(blamed, from, to));
    }

    private Optional<Reach> mostTelling(NodeInfo from, NodeInfo to) {
        return between(from, to).stream().min(Comparator.comparing(Reach::outcome));
    }
}
