package potluck.node.jobnet;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.host.Nic;
import potluck.platform.time.Clock;

/** Finds, by testing, a network that a job's machines share. What it learns is kept, so a healthy pool pays once. */
public final class NetworkPlanner {
    private static final long GOOD_FOR_MILLIS = TimeUnit.MINUTES.toMillis(10);
    private static final long SUSPECT_FOR_MILLIS = TimeUnit.MINUTES.toMillis(1);
    private static final Duration RATE_TEST = Duration.ofMillis(90);
    private static final int MAX_RATE_TESTS = 3;

    // A short test is noisy, so only a clear lead overrules the order of the interfaces.
    private static final double CLEAR_LEAD = 1.5;

    /** Either an interface for each node, with the reason for {@code --verbose}, or obstacles. */
    public record Plan(Map<NodeId, Nic> nics, String reason, List<Survey.Obstacle> obstacles) {}

    /** A result holds only while both nodes are as they were. */
    private record Known<T>(T value, List<Object> circumstances, long at) {
        boolean holds(long since, NodeInfo... nodes) {
            return at > since && circumstances.equals(circumstancesOf(nodes));
        }
    }

    private final Clock clock;
    private final Probes probes;
    private final Map<Probes.Pair, Known<List<Reach>>> paths = new ConcurrentHashMap<>();
    private final Map<String, Known<Double>> rates = new ConcurrentHashMap<>();
    private final Map<NodeId, Known<Boolean>> suspects = new ConcurrentHashMap<>();

    private final Map<NodeId, Known<Boolean>> blocked = new ConcurrentHashMap<>();

    public NetworkPlanner(Clock clock, Probes probes) {
        this.clock = clock;
        this.probes = probes;
    }

    private <T> Known<T> known(T value, NodeInfo... nodes) {
        return new Known<>(value, circumstancesOf(nodes), clock.millis());
    }

    private static List<Object> circumstancesOf(NodeInfo... nodes) {
        return Arrays.stream(nodes)
                .<Object>map(node -> List.of(node.incarnation(), node.rankNics()))
                .toList();
    }

    /** Whether {@code node} recently kept a job from running. */
    boolean isSuspect(NodeInfo node) {
        return Optional.ofNullable(suspects.get(node.id()))
                .filter(known -> known.holds(clock.millis() - SUSPECT_FOR_MILLIS, node))
                .isPresent();
    }

    /** Whether an overlay was lately needed to reach {@code node}. */
    boolean wasBlocked(NodeInfo node) {
        return Optional.ofNullable(blocked.get(node.id()))
                .filter(known -> known.holds(clock.millis() - GOOD_FOR_MILLIS, node))
                .isPresent();
    }

    /**
     * A direct network, or else what {@code overlay} gives for the reason that none will do. That answer too is kept, since
     * it takes seconds to get.
     */
    JobNetwork directOr(List<NodeInfo> machines, Function<String, JobNetwork> overlay) {
        long now = clock.millis();
        Survey survey = survey(machines);
        List<Survey.Obstacle> obstacles = survey.obstacles();
        if (obstacles.isEmpty() || !survey.anOverlayWouldPass())
            return new HostNetwork(this, machines, now, planOf(survey));
        obstacles.forEach(obstacle -> blocked.put(obstacle.node().id(), known(true, obstacle.node())));
        return overlay.apply(obstacles.get(0).failure().problem());
    }

    /** Tests again what has failed before: it may have been mended. */
    JobNetwork direct(List<NodeInfo> machines) {
        Survey.pairsOf(machines)
                .forEach(pair -> paths.computeIfPresent(
                        pair, (key, known) -> known.value().stream().anyMatch(Reach::works) ? known : null));
        return new HostNetwork(this, machines, clock.millis(), plan(machines));
    }

    JobNetwork refused(List<NodeInfo> machines, List<Survey.Obstacle> obstacles) {
        return new HostNetwork(this, machines, clock.millis(), new Plan(Map.of(), "", obstacles));
    }

    /** Has the next plan test these machines afresh. */
    void doubt(List<NodeInfo> machines) {
        Survey.pairsOf(machines).forEach(paths::remove);
    }

    /** {@code machines} has one node of each machine, the submitter first. Blocks while it tests. */
    public Plan plan(List<NodeInfo> machines) {
        return planOf(survey(machines));
    }

    private Plan planOf(Survey survey) {
        List<NodeInfo> machines = survey.nodes();
        List<Survey.Obstacle> obstacles = survey.obstacles();
        if (obstacles.isEmpty()) {
            machines.forEach(node -> {
                suspects.remove(node.id());
                blocked.remove(node.id());
            });
            return choose(survey);
        }
        doubt(machines);
        obstacles.forEach(obstacle -> suspects.put(obstacle.node().id(), known(true, obstacle.node())));
        return new Plan(Map.of(), "", obstacles);
    }

    /**
     * Checks that machines whose paths were last tested before {@code since} still take connections. To stay
     * cheap, each calls only the next. A busy network can lose a probe, so only a second, full test counts.
     */
    Optional<Failure> newlyClosed(List<NodeInfo> machines, long since) {
        List<Probes.Pair> ring = IntStream.range(0, machines.size())
                .mapToObj(i -> new Probes.Pair(
                        machines.get(i).id(),
                        machines.get((i + 1) % machines.size()).id()))
                .filter(pair -> Optional.ofNullable(paths.get(pair))
                        .filter(known -> known.at() >= since)
                        .isEmpty())
                .toList();
        if (probes.test(ring).values().stream().noneMatch(NetworkPlanner::isClosed)) return Optional.empty();
        doubt(machines);
        Survey survey = survey(machines);
        doubt(machines);
        // An agent that says nothing is the leases' business.
        boolean allAnswered =
                survey.results().size() == Survey.pairsOf(machines).size();
        if (!allAnswered || survey.results().values().stream().noneMatch(NetworkPlanner::isClosed))
            return Optional.empty();
        return survey.obstacles().stream().findFirst().map(Survey.Obstacle::failure);
    }

    private static boolean isClosed(List<Reach> reaches) {
        Reach.Outcome best = reaches.stream()
                .map(Reach::outcome)
                .min(Comparator.naturalOrder())
                .orElse(Reach.Outcome.OK);
        return best == Reach.Outcome.REFUSED || best == Reach.Outcome.NO_ANSWER;
    }

    private Survey survey(List<NodeInfo> machines) {
        Map<NodeId, NodeInfo> byId = machines.stream().collect(Collectors.toMap(NodeInfo::id, node -> node));
        Function<Probes.Pair, NodeInfo[]> ends = pair -> new NodeInfo[] {byId.get(pair.from()), byId.get(pair.to())};
        Map<Probes.Pair, List<Reach>> results = new HashMap<>();
        List<Probes.Pair> untested = new ArrayList<>();
        for (Probes.Pair pair : Survey.pairsOf(machines)) {
            Known<List<Reach>> known = paths.get(pair);
            if (known != null && known.holds(clock.millis() - GOOD_FOR_MILLIS, ends.apply(pair)))
                results.put(pair, known.value());
            else untested.add(pair);
        }
        if (!untested.isEmpty()) paths.values().removeIf(known -> clock.millis() - known.at() > GOOD_FOR_MILLIS);
        probes.test(untested).forEach((pair, reaches) -> {
            results.put(pair, reaches);
            paths.put(pair, known(reaches, ends.apply(pair)));
        });
        return new Survey(machines, results);
    }

    private Plan choose(Survey survey) {
        List<NodeInfo> nodes = survey.nodes();
        Map<NodeId, List<Nic>> usable = nodes.stream().collect(Collectors.toMap(NodeInfo::id, survey::usable));
        List<Nic> own = survey.usable(nodes.get(0));
        List<Nic> common = own.stream()
                .filter(nic -> usable.values().stream()
                        .allMatch(nics -> nics.stream().anyMatch(other -> nic.contains(other.address()))))
                .sorted(Comparator.comparingInt(Nic::megabits).reversed())
                .limit(MAX_RATE_TESTS)
                .toList();
        if (common.isEmpty()) {
            Map<NodeId, Nic> nics = new HashMap<>();
            usable.forEach((node, its) -> nics.put(node, its.get(0)));
            return new Plan(nics, "routed addresses, since the nodes reach each other but share no subnet", List.of());
        }
        if (common.size() == 1) return on(common.get(0), usable, "the only one on which all nodes reach each other");
        Map<Nic, Double> measured = new LinkedHashMap<>();
        common.forEach(nic -> measured.put(nic, rate(nodes, nic, usable)));
        double best = Collections.max(measured.values());
        Nic fastest = common.stream()
                .filter(nic -> measured.getOrDefault(nic, 0.0) * CLEAR_LEAD >= best)
                .findFirst()
                .orElseThrow();
        return on(
                fastest,
                usable,
                "the fastest of "
                        + measured.entrySet().stream()
                                .map(each -> each.getKey().block() + " at " + Math.round(each.getValue()) + " Mbit/s")
                                .collect(Collectors.joining(" and ")));
    }

    /** The slowest of a few nodes, which stand for the rest. */
    private double rate(List<NodeInfo> nodes, Nic network, Map<NodeId, List<Nic>> usable) {
        NodeInfo self = nodes.get(0);
        double slowest = Double.MAX_VALUE;
        for (NodeInfo node : nodes.subList(1, Math.min(nodes.size(), 1 + MAX_RATE_TESTS))) {
            String address =
                    within(network, usable.getOrDefault(node.id(), List.of())).address();
            Known<Double> known = rates.get(address);
            if (known == null || !known.holds(clock.millis() - GOOD_FOR_MILLIS, self, node)) {
                known = known(probes.megabits(node.id(), address, self.id(), RATE_TEST), self, node);
                rates.put(address, known);
            }
            slowest = Math.min(slowest, known.value());
        }
        return slowest;
    }

    private static Plan on(Nic network, Map<NodeId, List<Nic>> usable, String why) {
        Map<NodeId, Nic> nics = new HashMap<>();
        usable.forEach((node, its) -> nics.put(node, within(network, its)));
        return new Plan(nics, network.block() + ", " + why, List.of());
    }

    private static Nic within(Nic network, List<Nic> nics) {
        return nics.stream()
                .filter(nic -> network.contains(nic.address()))
                .findFirst()
                .orElseThrow();
    }
}
