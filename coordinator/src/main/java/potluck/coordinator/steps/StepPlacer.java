package potluck.coordinator.steps;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.Submission;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.StepSlots;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.mesh.membership.NodeInfo;
import potluck.protocol.spec.JobSpec;

/** Gives each step of an allocation its hosts. Only one thread at a time may call it. */
final class StepPlacer {
    private final List<Host> hosts;
    private final List<Host.Part> parts;
    private final StepSlots slots;
    private final Map<Attempt, List<StepSlots.Portion>> taken = new HashMap<>();

    StepPlacer(List<Host> hosts, int cpusPerRank) {
        this.hosts = hosts;
        parts = Host.partsOf(hosts);
        slots = new StepSlots(
                parts.stream()
                        .map(part ->
                                new Allotment(part.node().id(), Math.min(part.ranks(), part.slots()), part.slots()))
                        .toList(),
                cpusPerRank);
    }

    /** The most ranks that it asks for and can have. */
    private Optional<StepSlots.Wish> wishOf(JobRequest step) {
        JobSpec spec = step.spec();
        int held = hosts.stream().mapToInt(Host::ranks).sum();
        Set<NodeId> allowed = parts.stream()
                .map(Host.Part::node)
                .filter(node -> spec.nodes().allows(node.name(), node.tags()))
                .map(NodeInfo::id)
                .collect(Collectors.toSet());
        int all = parts.stream().mapToInt(Host.Part::slots).sum();
        JobSpec.Ranks ranks = Objects.requireNonNullElse(
                spec.size().ranks(), new JobSpec.Ranks(Math.max(1, allowed.size()), allowed.size()));
        return IntStream.iterate(
                        Math.max(ranks.min(), Math.min(ranks.max(), all)),
                        count -> count >= ranks.min(),
                        count -> count - 1)
                .mapToObj(count -> new StepSlots.Wish(
                        count,
                        Objects.requireNonNullElse(spec.size().cpusPerRank(), 0),
                        spec.size().nodes(),
                        spec.size().isEachNode() ? 1 : spec.size().ranksPerNode(),
                        allowed,
                        spec.size().spreads() && count < held,
                        spec.size().overlaps(),
                        spec.size().oversubscribes()))
                .filter(slots::canEverHave)
                .findFirst();
    }

    void check(JobRequest step) {
        if (wishOf(step).isPresent()) return;
        JobSpec spec = step.spec();
        StringBuilder asked = new StringBuilder(
                spec.size().ranks() == null
                        ? "a rank on each node"
                        : Text.count(spec.size().ranks().min(), "rank"));
        if (spec.size().slotsPerRank() > 1)
            asked.append(" of ").append(spec.size().slotsPerRank()).append(" slots");
        if (spec.size().nodes() > 0)
            asked.append(" on ").append(Text.count(spec.size().nodes(), "node"));
        if (spec.size().ranksPerNode() > 0)
            asked.append(", at most ").append(spec.size().ranksPerNode()).append(" on a node");
        if (!spec.nodes().on().isEmpty())
            asked.append(", on ").append(String.join(" and ", spec.nodes().on()));
        throw Failure.cannot(
                        "the step is larger than its allocation",
                        "it asks for " + asked + ", and the job has "
                                + parts.stream()
                                        .map(part -> Text.count(part.slots(), "slot") + " on "
                                                + part.node().name())
                                        .collect(Collectors.joining(", ")),
                        "ask for more with the job's own -n, or lower the step's, or give the step --oversubscribe")
                .exception();
    }

    /** Empty if it must wait. */
    Optional<List<Host>> take(Attempt step, Submission submission) {
        Optional<List<StepSlots.Portion>> portions =
                slots.take(wishOf(submission.request()).orElseThrow());
        portions.ifPresent(found -> taken.put(step, found));
        return portions.map(found -> hostsOf(found, submission.wantsSpareSlots()));
    }

    /** Launchers fill hosts in order, so only the last with ranks, and those after it, can offer slots to spawn into. */
    private List<Host> hostsOf(List<StepSlots.Portion> portions, boolean spawns) {
        Map<NodeId, StepSlots.Portion> byNode =
                portions.stream().collect(Collectors.toMap(StepSlots.Portion::node, each -> each));
        int all = portions.stream().mapToInt(StepSlots.Portion::ranks).sum();
        List<Host> own = new ArrayList<>();
        int rank = 0;
        for (Host host : hosts) {
            List<Host.Part> its = host.parts().stream()
                    .flatMap(part -> Stream.ofNullable(byNode.get(part.node().id()))
                            .map(each -> new Host.Part(part.node(), each.ranks(), each.slots())))
                    .toList();
            int first = rank;
            rank += its.stream().mapToInt(Host.Part::ranks).sum();
            int spare = spawns && rank == all
                    ? host.parts().stream()
                            .mapToInt(part -> slots.free(part.node().id()))
                            .sum()
                    : 0;
            if (rank > first || spare > 0) own.add(new Host(host.runner(), host.local(), first, its, spare));
        }
        return own;
    }

    /** For a step that has run on {@code placed} since before this agent started. */
    void occupy(Attempt step, List<Host> placed) {
        List<StepSlots.Portion> portions = Host.partsOf(placed).stream()
                .map(part -> new StepSlots.Portion(part.node().id(), part.ranks(), part.slots()))
                .toList();
        slots.occupy(portions);
        taken.put(step, portions);
    }

    /** The steps that have slots. */
    List<Attempt> running() {
        return List.copyOf(taken.keySet());
    }

    void giveBack(Attempt step) {
        Optional.ofNullable(taken.remove(step)).ifPresent(slots::giveBack);
    }

    boolean hasFreeSlots() {
        return parts.stream().anyMatch(part -> slots.free(part.node().id()) > 0);
    }
}
