package potluck.agent.doctor;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import potluck.agent.api.Finding;
import potluck.agent.host.Nic;
import potluck.agent.host.RdmaPort;
import potluck.agent.membership.NodeInfo;

/** Judges how the machines' network devices are set. */
final class LinkChecks {
    private LinkChecks() {}

    /** Blames those whose MTU is not the most common one of their subnet, or of two such the smaller. */
    static List<Finding> packetSizes(List<Station> stations) {
        List<Finding> findings = new ArrayList<>();
        for (Station station : stations) {
            Nic nic = station.nic();
            List<Integer> sizes = stations.stream()
                    .filter(other -> other.nic().block().equals(nic.block()))
                    .map(other -> other.nic().mtu())
                    .toList();
            int common = Collections.max(
                    sizes,
                    Comparator.<Integer>comparingInt(size -> Collections.frequency(sizes, size))
                            .thenComparing(Comparator.reverseOrder()));
            if (nic.mtu() == common) continue;
            findings.add(Check.PACKET_SIZE.warning(
                    List.of(station.name()),
                    nic.name() + " on " + station.name() + " has an MTU of " + nic.mtu() + ", where others on "
                            + nic.block() + " have " + common,
                    "on " + station.name() + ", run `sudo ip link set " + nic.name() + " mtu " + common + "`"));
        }
        return findings;
    }

    static List<Finding> linkRates(List<Station> stations, List<NodeInfo> machines) {
        // Wi-Fi and many virtual devices report no rate.
        List<Station> rated = stations.stream()
                .filter(station -> station.nic().megabits() > 0)
                .toList();
        double usual = Fellows.usual(
                rated.stream().mapToDouble(station -> station.nic().megabits()));
        List<Finding> findings = new ArrayList<>();
        for (Station station : rated) {
            if (!Fellows.lags(station.nic().megabits(), usual)) continue;
            findings.add(Check.LINK_RATE.warning(
                    List.of(station.name()),
                    station.nic().name() + " on " + station.name() + " runs at "
                            + station.nic().megabits() + " Mbit/s, where others run at " + Math.round(usual),
                    "check its cable and its port of the switch, or keep it out of jobs with --exclude "
                            + station.name()));
        }
        for (NodeInfo machine : machines) {
            for (RdmaPort port : machine.rdma()) rdma(machine, port, machines).ifPresent(findings::add);
        }
        return Check.LINK_RATE.orOk(
                findings,
                rated.isEmpty()
                        ? "there are no link rates to compare"
                        : "no link is set much below the usual " + Math.round(usual) + " Mbit/s");
    }

    private static Optional<Finding> rdma(NodeInfo machine, RdmaPort port, List<NodeInfo> machines) {
        String where = port.label() + " on " + machine.name();
        if (!port.isActive()) {
            // Adapters often have a second port with no cable in it.
            if (machine.rdma().stream().anyMatch(RdmaPort::isActive)) return Optional.empty();
            return Optional.of(Check.LINK_RATE.warning(
                    List.of(machine.name()),
                    "the RDMA port " + where + " is " + port.state() + ", so its jobs use TCP",
                    port.state().equals("INIT")
                            ? "start a subnet manager, such as opensm, on one machine of the fabric"
                            : "check its cable and its port of the switch"));
        }
        double usual = Fellows.usual(machines.stream()
                .flatMap(other -> other.rdma().stream())
                .filter(other -> other.isUsable() && other.fabric().equals(port.fabric()))
                .mapToDouble(RdmaPort::gigabits));
        if (!Fellows.lags(port.gigabits(), usual)) return Optional.empty();
        return Optional.of(Check.LINK_RATE.warning(
                List.of(machine.name()),
                "the RDMA port " + where + " runs at " + port.gigabits() + " Gbit/s, where others of its fabric run at "
                        + usual,
                "unless its adapter is an older one, reseat or replace its cable"));
    }
}
