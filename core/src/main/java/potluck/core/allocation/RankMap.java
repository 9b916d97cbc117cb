package potluck.core.allocation;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.NodeId;

/**
 * Where one attempt's ranks run.
 *
 * @param submitter the node that starts the launcher, whether or not it has ranks
 * @param machines in the order of their ranks
 * @param isSandboxed whether the submitter is a worker too
 */
public record RankMap(NodeId submitter, String submitterName, List<MachineRanks> machines, boolean isSandboxed) {
    public RankMap(NodeId submitter, String submitterName, List<MachineRanks> machines) {
        this(submitter, submitterName, machines, false);
    }

    /**
     * The ranks on one machine, which one node starts even if several lend the slots.
     *
     * @param missingFeatures instruction sets that the submitter's processor has, and this one lacks
     */
    public record MachineRanks(
            NodeId starter, String name, int first, List<NodeRanks> nodes, List<String> missingFeatures) {
        public int count() {
            return nodes.stream().mapToInt(NodeRanks::count).sum();
        }

        List<Integer> ranks() {
            return IntStream.range(first, first + count()).boxed().toList();
        }

        boolean has(int rank) {
            return rank >= first && rank < first + count();
        }

        /** The name of the node whose slot {@code rank} has. */
        String lenderOf(int rank) {
            int end = first;
            for (NodeRanks node : nodes) {
                end += node.count();
                if (rank < end) return node.name();
            }
            return name;
        }
    }

    public record NodeRanks(NodeId node, String name, int count) {}

    public int size() {
        return machines.stream().mapToInt(MachineRanks::count).sum();
    }

    /** The nodes that are given an order. */
    List<NodeId> workers() {
        return Stream.concat(
                        Stream.of(submitter).filter(any -> isSandboxed),
                        machines.stream().map(MachineRanks::starter).filter(node -> !node.equals(submitter)))
                .toList();
    }

    Optional<MachineRanks> startedBy(NodeId node) {
        return machines.stream()
                .filter(machine -> machine.starter().equals(node))
                .findFirst();
    }

    MachineRanks machineOf(int rank) {
        return machines.stream()
                .filter(machine -> machine.has(rank))
                .findFirst()
                .orElseThrow();
    }

    String nameOf(NodeId node) {
        return machines.stream()
                .flatMap(machine -> machine.nodes().stream())
                .filter(each -> each.node().equals(node))
                .map(NodeRanks::name)
                .findFirst()
                .orElse(submitterName);
    }
}
