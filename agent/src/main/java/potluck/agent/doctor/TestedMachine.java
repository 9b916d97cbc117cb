package potluck.agent.doctor;

import potluck.mesh.membership.NodeInfo;
import potluck.platform.host.Nic;

/** A machine, by one of its nodes, and the interface that its ranks would use. */
record TestedMachine(NodeInfo node, Nic nic) {
    String name() {
        return node.name();
    }
}
