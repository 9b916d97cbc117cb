package potluck.agent.doctor;

import potluck.agent.host.Nic;
import potluck.agent.membership.NodeInfo;

/** A machine, by one of its nodes, and the interface that its ranks would use. */
record Station(NodeInfo node, Nic nic) {
    String name() {
        return node.name();
    }
}
