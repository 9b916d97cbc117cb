package potluck.agent.doctor;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.host.Nic;
import potluck.platform.host.RdmaPort;
import potluck.protocol.local.Finding;

/** Judges how the machines' network devices are set. */
final class LinkChecks {
    private LinkChecks() {}

    /** Blames those whose MTU is not the most common one of their subnet, or of two such the smaller. */
    static List<Finding> packetSizes(List<TestedMachine> testedMachines) {
        List<Finding> findings = new ArrayList<>();
        for (TestedMachine tested : testedMachines) {
            Nic nic = tested.nic();
            List<Integer> sizes = testedMachines.stream()
                    .filter(other -> other.nic().block().equals(nic.block()))
                    .map(other -> other.nic().mtu())
                    .toList();
            int common = Collections.max(
                    sizes,
                    Comparator.<Integer>comparingInt(size -> Collections.frequency(sizes, size))
                            .thenComparing(Comparator.reverseOrder()));
            if (nic.mtu() == common) continue;
            findings.add(Check.PACKET_SIZE.warning(
                    List.of(tested.name()),
                    nic.name() + " on " + tested.name() + " has an MTU of " + nic.mtu() + ", where others on "
                            + nic.block() + " have " + common,
                    "on " + tested.name() + ", run `sudo ip link set " + nic.name() + " mtu " + common + "`"));
        }
        return findings;
    }

    static List<Finding> linkRates(List<TestedMachine> testedMachines, List<NodeInfo> machines) {
        // Wi-Fi and many virtual devices report no rate.
        List<TestedMachine> rated = testedMachines.stream()
                .filter(tested -> tested.nic().megabits() > 0)
                .toList();
        double usual = PeerComparison.usual(
                rated.stream().mapToDouble(tested -> tested.nic().megabits()));
        List<Finding> findings = new ArrayList<>();
        for (TestedMachine tested : rated) {
            if (!PeerComparison.lags(tested.nic().megabits(), usual)) continue;
            findings.add(Check.LINK_RATE.warning(
                    List.of(tested.name()),
                    tested.nic().name() + " on " + tested.name() + " runs at "
                            + tested.nic().megabits() + " Mbit/s, where others run at " + Math.round(usual),
                    "check its cable and its port of the switch, or keep it out of jobs with --exclude "
                            + tested.name()));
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
        double usual = PeerComparison.usual(machines.stream()
                .flatMap(other -> other.rdma().stream())
                .filter(other -> other.isUsable() && other.fabric().equals(port.fabric()))
                .mapToDouble(RdmaPort::gigabits));
        if (!PeerComparison.lags(port.gigabits(), usual)) return Optional.empty();
        return Optional.of(Check.LINK_RATE.warning(
                List.of(machine.name()),
                "the RDMA port " + where + " runs at " + port.gigabits() + " Gbit/s, where others of its fabric run at "
                        + usual,
                "unless its adapter is an older one, reseat or replace its cable"));
    }
}
