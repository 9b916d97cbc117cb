package potluck.coordinator.plan;

import java.util.List;
import java.util.stream.Collectors;
import potluck.mesh.membership.NodeInfo;

/** Lays jobs out for tests. */
final class Layouts {
    private Layouts() {}

    /** Two ranks on each node. The first submits. */
    static Layout on(NodeInfo... nodes) {
        List<NodeInfo> pool = List.of(nodes);
        return Layout.of(
                pool,
                Host.group(
                        nodes[0],
                        pool.stream().map(node -> new Host.Part(node, 2, 2)).toList()),
                pool.stream()
                        .collect(Collectors.toMap(
                                NodeInfo::id, node -> node.rankNics().get(0))),
                false,
                List.of());
    }
}
