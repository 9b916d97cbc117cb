package potluck.core.allocation;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import potluck.core.NodeId;
import potluck.core.Quantities;
import potluck.core.reservation.Allotment;

/** Shares out the slots of one allocation among its steps. */
public final class StepSlots {
    /**
     * What a step asks for.
     *
     * @param cpusPerRank 0 for as many of the allocation's own number as there is room for
     * @param nodes 0 for any number
     * @param ranksPerNode 0 for any number
     * @param spreads whether it prefers many nodes to few
     * @param overlaps whether it shares slots with other steps where it would otherwise wait for them
     * @param oversubscribes whether it may have more ranks than the allocation has slots
     */
    public record Wish(
            int ranks,
            int cpusPerRank,
            int nodes,
            int ranksPerNode,
            Set<NodeId> allowed,
            boolean spreads,
            boolean overlaps,
            boolean oversubscribes) {}

    /** One node's part of a step. It has fewer slots than ranks if the step oversubscribes. */
    public record Portion(NodeId node, int ranks, int slots) {}

    private final List<Allotment> held;
    private final int usualCpus;
    private final Map<NodeId, Integer> used = new HashMap<>();

    public StepSlots(List<Allotment> held, int cpusPerRank) {
        this.held = List.copyOf(held);
        usualCpus = cpusPerRank;
    }

    /** Whether it could start if no other step ran. */
    public boolean canEverHave(Wish wish) {
        return inEmpty(wish).isPresent();
    }

    /** In the order of the allocation's nodes. Empty if the step must wait. */
    public Optional<List<Portion>> take(Wish wish) {
        int cpus = cpusOf(wish);
        Optional<List<Portion>> found = place(wish, cpus, node -> free(node) / cpus);
        if (found.isEmpty() && (wish.overlaps() || used.isEmpty())) found = inEmpty(wish);
        found.ifPresent(this::occupy);
        return found;
    }

    /** For a step that has those slots already. */
    public void occupy(List<Portion> portions) {
        portions.forEach(each -> used.merge(each.node(), each.slots(), Integer::sum));
    }

    public void giveBack(List<Portion> portions) {
        portions.forEach(each -> used.merge(each.node(), -each.slots(), Integer::sum));
        used.values().removeIf(slots -> slots == 0);
    }

    /** The slots of that node which no step has now. */
    public int free(NodeId node) {
        return held.stream()
                .filter(each -> each.node().equals(node))
                .mapToInt(this::free)
                .sum();
    }

    private int free(Allotment node) {
        return Math.max(0, node.slots() - used.getOrDefault(node.node(), 0));
    }

    private int cpusOf(Wish wish) {
        if (wish.cpusPerRank() > 0) return wish.cpusPerRank();
        int cpus = usualCpus;
        while (cpus > 1 && whole(wish, cpus).isEmpty()) cpus--;
        return cpus;
    }

    private Optional<List<Portion>> whole(Wish wish, int cpus) {
        return place(wish, cpus, node -> node.slots() / cpus);
    }

    private Optional<List<Portion>> inEmpty(Wish wish) {
        int cpus = cpusOf(wish);
        Optional<List<Portion>> found = whole(wish, cpus);
        // Each round puts as many ranks again on every node, so the load stays even.
        for (int rounds = 1; found.isEmpty() && wish.oversubscribes() && rounds <= mostRounds(wish); rounds++) {
            int times = rounds;
            found = place(wish, cpus, node -> Math.min(Quantities.MAX_SLOTS, Math.max(1, node.slots() / cpus) * times));
        }
        return found;
    }

    private static int mostRounds(Wish wish) {
        return Math.min(wish.ranks(), Quantities.MAX_SLOTS);
    }

    private Optional<List<Portion>> place(Wish wish, int cpus, ToIntFunction<Allotment> room) {
        Map<Allotment, Integer> capacities = new LinkedHashMap<>();
        for (Allotment node : held) {
            int ranks = room.applyAsInt(node);
            if (wish.ranksPerNode() > 0) ranks = Math.min(ranks, wish.ranksPerNode());
            if (ranks > 0 && wish.allowed().contains(node.node())) capacities.put(node, ranks);
        }
        if (capacities.size() < wish.nodes()) return Optional.empty();
        if (wish.nodes() > 0) keepLargest(capacities, wish.nodes());
        if (capacities.values().stream().mapToLong(each -> each).sum() < wish.ranks()) return Optional.empty();
        Map<Allotment, Integer> counts =
                wish.nodes() > 0 || wish.spreads() ? deal(capacities, wish.ranks()) : fill(capacities, wish.ranks());
        return Optional.of(held.stream()
                .filter(node -> counts.getOrDefault(node, 0) > 0)
                .map(node -> {
                    int ranks = counts.getOrDefault(node, 0);
                    return new Portion(node.node(), ranks, Math.min(node.slots(), ranks * cpus));
                })
                .toList());
    }

    private static void keepLargest(Map<Allotment, Integer> capacities, int nodes) {
        capacities
                .keySet()
                .retainAll(capacities.entrySet().stream()
                        .sorted(Map.Entry.<Allotment, Integer>comparingByValue().reversed())
                        .limit(nodes)
                        .map(Map.Entry::getKey)
                        .collect(Collectors.toSet()));
    }

    /** First as the allocation has its own ranks, then wherever there is room. */
    private static Map<Allotment, Integer> fill(Map<Allotment, Integer> capacities, int ranks) {
        Map<Allotment, Integer> counts = new HashMap<>();
        Map<Allotment, Integer> rest = new LinkedHashMap<>();
        int left = ranks;
        for (Map.Entry<Allotment, Integer> node : capacities.entrySet()) {
            int here = Math.min(left, Math.min(node.getValue(), node.getKey().ranks()));
            counts.put(node.getKey(), here);
            rest.put(node.getKey(), node.getValue() - here);
            left -= here;
        }
        deal(rest, left).forEach((node, more) -> counts.merge(node, more, Integer::sum));
        return counts;
    }

    /** One to each node in turn. There must be room. */
    private static Map<Allotment, Integer> deal(Map<Allotment, Integer> capacities, int ranks) {
        Map<Allotment, Integer> counts = new HashMap<>();
        for (int left = ranks, round = 0; left > 0; round++) {
            for (Map.Entry<Allotment, Integer> node : capacities.entrySet()) {
                if (left == 0 || node.getValue() <= round) continue;
                counts.put(node.getKey(), round + 1);
                left--;
            }
        }
        return counts;
    }
}
