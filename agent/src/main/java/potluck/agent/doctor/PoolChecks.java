package potluck.agent.doctor;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.network.OtherVersion;
import potluck.platform.Versions;
import potluck.protocol.local.Finding;
import potluck.protocol.local.ShareReach;

/** Judges whether the nodes fit together: their agents, their versions, and the share. */
final class PoolChecks {
    private PoolChecks() {}

    static List<Finding> answers(List<NodeInfo> nodes, Set<NodeId> answering) {
        List<Finding> silent = nodes.stream()
                .filter(node -> !answering.contains(node.id()))
                .map(node -> Check.POOL.error(
                        List.of(node.name()),
                        "the agent on " + node.name() + " does not answer, so it is left out of the other checks",
                        "check that " + node.name() + " is on and connected, and run `potluck doctor` there"))
                .toList();
        return Check.POOL.orOk(silent, Text.count(nodes.size(), "node") + ", all answering");
    }

    /** The owner's node is often the first that is on. */
    static Finding alone(String self, boolean isOwner, Failure why) {
        return isOwner
                ? Check.POOL.warning(List.of(self), why.problem() + ": " + why.cause(), why.remedy())
                : Check.POOL.error(self, why);
    }

    static List<Finding> versions(NodeInfo self, List<NodeInfo> nodes, List<OtherVersion> others) {
        List<Finding> findings = new ArrayList<>();
        for (OtherVersion other : others)
            findings.add(Check.VERSIONS.error(
                    List.of(other.isOlder() ? other.node() : self.name()), other.problem(), other.remedy()));
        String newest =
                nodes.stream().map(NodeInfo::release).max(Versions::compare).orElse(self.release());
        for (NodeInfo node : nodes) {
            if (Versions.compare(node.release(), newest) < 0) {
                findings.add(Check.VERSIONS.warning(
                        List.of(node.name()),
                        node.name() + " runs potluck " + node.release() + ", and the pool's newest is " + newest,
                        "upgrade potluck on " + node.name() + ", then run `potluck stop` and `potluck start` there"));
            }
            if (node.slots() > 0 && !node.machine().hasLibcOf(self.machine())) {
                String its = node.machine().glibc();
                findings.add(Check.VERSIONS.warning(
                        List.of(node.name()),
                        node.name() + " has " + (its.isEmpty() ? "no glibc" : "glibc " + its) + " and " + self.name()
                                + " has " + self.machine().glibc() + ", so programs built here may not run there",
                        "build and submit on the node with the oldest system, or upgrade " + node.name()));
            }
        }
        return Check.VERSIONS.orOk(findings, "potluck " + newest + " on every node");
    }

    /** {@code reach} has the other nodes' tries at the share of {@code self}. */
    static List<Finding> share(String self, List<ShareReach> reach) {
        List<ShareReach> failed =
                reach.stream().filter(each -> !each.readable()).toList();
        String meanwhile = "; until then files are sent over the network";
        if (failed.size() > 1 && failed.size() == reach.size()) {
            return List.of(Check.SHARE.warning(
                    List.of(self),
                    "no other node can read the share of " + self + ": "
                            + failed.get(0).detail(),
                    "see `potluck share status` on " + self + meanwhile));
        }
        return Check.SHARE.orOk(
                failed.stream()
                        .map(each -> Check.SHARE.warning(
                                List.of(each.node()),
                                each.node() + " cannot read the share of " + self + ": " + each.detail(),
                                "on " + each.node() + ", mount it or run `potluck share setup`" + meanwhile))
                        .toList(),
                "the share of " + self + " is read by " + Text.count(reach.size(), "other node"));
    }
}
