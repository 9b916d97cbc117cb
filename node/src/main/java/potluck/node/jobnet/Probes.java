package potluck.node.jobnet;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.NodeId;
import potluck.core.reservation.Timing;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.Scope;
import potluck.mesh.network.Transport;
import potluck.platform.host.Nic;
import potluck.platform.time.Scheduler;

/** Has nodes probe each other, and does this node's part when others ask. */
public final class Probes {

    private record Calls(List<ProbeTarget> targets) {}

    private record Results(List<List<Reach>> byTarget) {}

    private record Measure(ProbeTarget target, String address, int millis) {}

    private static final Messenger.Question<Messenger.Nothing, ProbeTarget> OPEN =
            new Messenger.Question<>("probe-open", Messenger.Nothing.class, ProbeTarget.class);
    private static final Messenger.Question<Calls, Results> CALL =
            new Messenger.Question<>("probe-call", Calls.class, Results.class);
    private static final Messenger.Question<Measure, Double> MEASURE =
            new Messenger.Question<>("probe-rate", Measure.class, Double.class);

    /** One direction between two nodes. */
    public record Pair(NodeId from, NodeId to) {}

    private final Scheduler scheduler;
    private final Messenger messenger;

    public Probes(Scheduler scheduler, Roster roster, Messenger messenger, Transport transport) {
        Scope scope = transport.scope();
        this.scheduler = scheduler;
        this.messenger = messenger;
        ProbeListener listener = new ProbeListener(scheduler, roster);
        messenger.answer(OPEN, (from, nothing) -> listener.open());
        messenger.answer(CALL, (from, calls) -> {
            if (scope.loopbackOnly())
                return new Results(
                        calls.targets().stream().map(target -> List.<Reach>of()).toList());
            Set<String> own =
                    transport.network().interfaces().stream().map(Nic::address).collect(Collectors.toSet());
            return new Results(scheduler.map(calls.targets(), target -> Prober.reach(scheduler, target, own)));
        });
        messenger.answer(
                MEASURE,
                (from, measure) -> scope.loopbackOnly()
                        ? 0.0
                        : Prober.megabits(
                                scheduler,
                                measure.target(),
                                measure.address(),
                                Duration.ofMillis(Math.min(measure.millis(), Timing.PROBE_MEASURE_MILLIS))));
    }

    /** Tests {@code pairs} now. The result lacks those of which an agent did not answer. */
    public Map<Pair, List<Reach>> test(Collection<Pair> pairs) {
        List<NodeId> callees = pairs.stream().map(Pair::to).distinct().toList();
        Map<NodeId, ProbeTarget> targets = new ConcurrentHashMap<>();
        scheduler
                .map(callees, this::open)
                .forEach(opened -> opened.ifPresent(target -> targets.put(target.node(), target)));
        Map<Pair, List<Reach>> results = new ConcurrentHashMap<>();
        scheduler.map(pairs.stream().map(Pair::from).distinct().toList(), caller -> {
            List<ProbeTarget> its = pairs.stream()
                    .filter(pair -> pair.from().equals(caller))
                    .flatMap(pair -> Stream.ofNullable(targets.get(pair.to())))
                    .toList();
            if (its.isEmpty()) return false;
            Optional<Results> answer = messenger
                    .ask(caller, CALL, new Calls(its), Duration.ofMillis(Timing.PROBE_ANSWER_MILLIS))
                    .filter(each -> each.byTarget().size() == its.size());
            answer.ifPresent(each -> IntStream.range(0, its.size())
                    .forEach(i -> results.put(
                            new Pair(caller, its.get(i).node()), each.byTarget().get(i))));
            return true;
        });
        return results;
    }

    /** How fast {@code sender} can send from {@code address} to {@code receiver}, in Mbit/s; 0 if it cannot. */
    public double megabits(NodeId sender, String address, NodeId receiver, Duration time) {
        return open(sender)
                .flatMap(target -> messenger.ask(
                        receiver,
                        MEASURE,
                        new Measure(target, address, (int) time.toMillis()),
                        Duration.ofMillis(Timing.PROBE_ANSWER_MILLIS).plus(time)))
                .orElse(0.0);
    }

    private Optional<ProbeTarget> open(NodeId node) {
        return messenger
                .ask(node, OPEN, new Messenger.Nothing(), Duration.ofMillis(Timing.PROBE_OPEN_MILLIS))
                .filter(target -> target.node().equals(node));
    }
}
