package potluck.node.jobnet;

import java.util.List;
import potluck.core.Failure;
import potluck.mesh.membership.NodeInfo;

/** Says what a failed probe means: the node, the direction, and the remedy. */
final class Diagnosis {
    private Diagnosis() {}

    static Failure of(NodeInfo from, NodeInfo to, Reach reach) {
        String direction = from.name() + " cannot connect to " + to.name() + " (" + reach.address() + ")";
        String firewall = to.ports() == null
                ? "on " + to.name()
                        + ", open a range of TCP ports and name it, as in `potluck start --ports 50000-50100`"
                : "on " + to.name() + ", open TCP ports " + to.ports() + " in the firewall";
        return switch (reach.outcome()) {
            case NAT ->
                Failure.cannot(
                        from.name() + " is behind NAT, so other nodes cannot connect to it",
                        "its connections reach " + to.name() + " from " + reach.detail()
                                + ", which is not its own address",
                        "put " + from.name()
                                + " on the pool's network (for a virtual machine, use a bridged adapter), or connect all nodes by a VPN");
            case LARGE_PACKETS_LOST -> largePackets(from, to);
            case LARGE_REPLIES_LOST -> largePackets(to, from);
            case REFUSED ->
                Failure.cannot(
                        direction,
                        "a firewall rejects connections to the ports that ranks use, or the host is gone: "
                                + reach.detail(),
                        firewall);
            case NO_ANSWER ->
                Failure.cannot(
                        direction,
                        "connections to the ports that ranks use get no answer, as when a firewall drops them",
                        firewall);
            case STRANGER ->
                Failure.cannot(
                        direction, "that address leads to another machine", "give both an address on a common network");
            case NO_ROUTE ->
                Failure.cannot(
                        direction,
                        from.name() + " has no route to it",
                        "put both on one network, or add a route between theirs");
            case OK -> throw new IllegalArgumentException("this probe worked");
        };
    }

    private static Failure largePackets(NodeInfo from, NodeInfo to) {
        return Failure.cannot(
                "full-size packets from " + from.name() + " to " + to.name() + " are lost",
                "small ones pass, so something on the way has a smaller MTU and does not say so",
                "give every machine on that network the path's MTU, as in `ip link set DEVICE mtu 1280`");
    }

    static Failure untested(NodeInfo blamed, NodeInfo from, NodeInfo to) {
        for (NodeInfo node : List.of(to, from)) {
            if (node.rankNics().isEmpty()) {
                return Failure.cannot(
                        node.name() + " has no network for ranks",
                        "it listens on loopback only, or no interface matches its --mpi-network",
                        "on " + node.name() + ", change --listen or --mpi-network");
            }
        }
        return Failure.tryAgain(
                "the agent on " + blamed.name() + " does not answer",
                "it did not take part in the test of the job's network",
                "check that " + blamed.name() + " is on and connected, then try again");
    }
}
