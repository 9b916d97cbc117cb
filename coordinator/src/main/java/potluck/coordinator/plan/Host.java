package potluck.coordinator.plan;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import potluck.core.allocation.RankMap;
import potluck.core.reservation.Allotment;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;

/**
 * One machine's part of a job. Launchers cannot tell two agents of one machine apart, so their slots become one
 * entry of the hostfile, and one agent starts all its ranks.
 *
 * @param runner that agent: the submitter's own on its machine
 * @param spare slots of the allocation that a step's ranks may spawn processes into
 */
public record Host(NodeInfo runner, boolean local, int firstRank, List<Part> parts, int spare) {
    public record Part(NodeInfo node, int ranks, int slots) {}

    /** The submitter's machine comes first, so that rank 0 is there. Empty if a node has just left the pool. */
    public static List<Host> of(Roster roster, List<Allotment> allotments) {
        List<Part> parts = allotments.stream()
                .flatMap(each ->
                        roster.find(each.node()).map(node -> new Part(node, each.ranks(), each.slots())).stream())
                .toList();
        return parts.size() < allotments.size() ? List.of() : group(roster.self(), parts);
    }

    public static List<Host> group(NodeInfo self, List<Part> parts) {
        Map<String, List<Part>> byMachine =
                new LinkedHashMap<>(Map.of(self.machine().key(), new ArrayList<>()));
        parts.forEach(part -> byMachine
                .computeIfAbsent(part.node().machine().key(), key -> new ArrayList<>())
                .add(part));
        List<Host> hosts = new ArrayList<>();
        int rank = 0;
        for (List<Part> its : byMachine.values()) {
            if (its.isEmpty()) continue;
            boolean local = its.get(0).node().sharesMachineWith(self);
            Host host = new Host(local ? self : its.get(0).node(), local, rank, its, 0);
            hosts.add(host);
            rank += host.ranks();
        }
        return hosts;
    }

    /** The submitter's machine, which may have no rank. */
    static Host own(NodeInfo self, List<Host> hosts) {
        return hosts.stream().filter(Host::local).findFirst().orElseGet(() -> new Host(self, true, 0, List.of(), 0));
    }

    /** Those that are given an order. With {@code isSandboxed}, the submitter's machine is the first. */
    public static List<Host> workers(NodeInfo self, List<Host> hosts, boolean isSandboxed) {
        return Stream.concat(
                        Stream.of(own(self, hosts)).filter(any -> isSandboxed),
                        hosts.stream().filter(host -> !host.local()))
                .toList();
    }

    public static List<Part> partsOf(List<Host> hosts) {
        return hosts.stream().flatMap(host -> host.parts().stream()).toList();
    }

    public int ranks() {
        return parts.stream().mapToInt(Part::ranks).sum();
    }

    public boolean has(int rank) {
        return rank >= firstRank && rank < firstRank + ranks();
    }

    public int slots() {
        return parts.stream().mapToInt(Part::slots).sum();
    }

    /** As the job's allocation sees it. */
    public static RankMap rankMap(NodeInfo self, List<Host> hosts, boolean isSandboxed) {
        return new RankMap(
                self.id(),
                self.name(),
                hosts.stream().map(host -> host.inRankMap(self)).toList(),
                isSandboxed);
    }

    private RankMap.MachineRanks inRankMap(NodeInfo self) {
        List<String> missing = self.machine().features().stream()
                .filter(feature -> !runner.machine().features().contains(feature))
                .toList();
        List<RankMap.NodeRanks> nodes = parts.stream()
                .map(part -> new RankMap.NodeRanks(part.node().id(), part.node().name(), part.ranks()))
                .toList();
        return new RankMap.MachineRanks(runner.id(), runner.name(), firstRank, nodes, missing);
    }
}
