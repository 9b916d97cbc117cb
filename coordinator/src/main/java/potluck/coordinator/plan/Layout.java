package potluck.coordinator.plan;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.coordinator.output.OutputNames;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.mpi.Launch;
import potluck.platform.host.Ipv4;
import potluck.platform.host.Nic;
import potluck.platform.host.RdmaPort;
import potluck.platform.settings.Labels;

/** Where one attempt's ranks run, and how they reach each other. With {@code isSandboxed}, the submitter is a worker too. */
public record Layout(NodeInfo self, List<Host> hosts, boolean overlay, Launch launch, boolean isSandboxed) {
    /** One node of each machine that takes part, the submitter first: its launcher does, even with no rank there. */
    public static List<NodeInfo> machines(NodeInfo self, List<Host> hosts) {
        return Stream.concat(
                        Stream.of(self),
                        hosts.stream().filter(host -> !host.local()).map(Host::runner))
                .toList();
    }

    /** {@code nics} may lack a machine whose network was not tested, because nothing will use it. */
    public static Layout of(
            List<NodeInfo> pool,
            List<Host> hosts,
            Map<NodeId, Nic> nics,
            boolean overlay,
            List<String> launcherArguments) {
        NodeInfo self = pool.get(0);
        Optional<String> fabric = overlay ? Optional.empty() : commonFabric(hosts);
        Set<String> used = new HashSet<>();
        Function<NodeInfo, Nic> nicOf =
                node -> Optional.ofNullable(nics.get(node.id())).orElseGet(() -> anyNic(node, pool, used));
        Nic own = nicOf.apply(self);
        List<Launch.Site> sites = hosts.stream()
                .map(host -> site(host, host.local() ? own : nicOf.apply(host.runner()), fabric, pool))
                .map(site -> overlay ? site.onOverlay() : site)
                .toList();
        Launch.Site origin =
                hosts.get(0).local() ? sites.get(0) : site(Host.own(self, hosts), own, Optional.empty(), pool);
        return new Layout(
                self,
                hosts,
                overlay,
                new Launch(sites, overlay ? origin.onOverlay() : origin, fabric.isPresent(), launcherArguments),
                false);
    }

    Layout running(List<Integer> programs, boolean spawns, boolean sandboxed) {
        return new Layout(
                self,
                hosts,
                overlay,
                new Launch(launch.hosts(), launch.origin(), launch.fabric(), launch.extraArguments(), programs, spawns),
                sandboxed);
    }

    /** An address only tells the hosts apart here, so it must differ from the others', as behind two NATs it may not. */
    private static Nic anyNic(NodeInfo node, List<NodeInfo> pool, Set<String> used) {
        Predicate<Nic> repeated = nic -> pool.stream()
                .anyMatch(other -> !other.sharesMachineWith(node)
                        && other.rankNics().stream()
                                .anyMatch(its -> its.address().equals(nic.address())));
        Stream<Nic> standIns = IntStream.iterate(1, i -> i + 1)
                .mapToObj(i -> new Nic(Nic.LOOPBACK.name(), Ipv4.format(Ipv4.parse("127.0.0.0") + i), 8, 0, 0));
        Iterator<Nic> choices = Stream.concat(
                        node.rankNics().stream().sorted(Comparator.comparing(repeated::test)),
                        standIns.limit(pool.size() + 1L))
                .iterator();
        Nic nic = choices.next();
        while (!used.add(nic.address())) nic = choices.next();
        return nic;
    }

    private static Launch.Site site(Host host, Nic nic, Optional<String> fabric, List<NodeInfo> pool) {
        NodeInfo node = host.runner();
        String port = node.rdma().stream()
                .filter(each -> each.isUsable() && fabric.equals(Optional.of(each.fabric())))
                .max(Comparator.comparingDouble(RdmaPort::gigabits))
                .map(RdmaPort::label)
                .orElse(null);
        // Containers and agents that share a kernel share its cores.
        int slots = pool.stream()
                .filter(other -> other.machine().kernel().equals(node.machine().kernel()))
                .mapToInt(NodeInfo::slots)
                .sum();
        return new Launch.Site(
                nic,
                port,
                node.ports(),
                host.firstRank(),
                host.ranks(),
                host.spare(),
                slots > node.machine().cores() || host.ranks() > host.slots());
    }

    private static Optional<String> commonFabric(List<Host> hosts) {
        if (hosts.size() < 2) return Optional.empty();
        return hosts.get(0).runner().fabrics().stream()
                .filter(fabric ->
                        hosts.stream().allMatch(host -> host.runner().fabrics().contains(fabric)))
                .sorted()
                .findFirst();
    }

    public Optional<String> fabric() {
        return overlay ? Optional.empty() : commonFabric(hosts);
    }

    /** Says so if some hosts have a fabric that the job cannot use. */
    public Optional<String> fallbackNotice() {
        Optional<String> some =
                hosts.stream().flatMap(host -> host.runner().fabrics().stream()).findFirst();
        if (overlay || hosts.size() < 2 || launch.fabric() || some.isEmpty()) return Optional.empty();
        String others = hosts.stream()
                .map(Host::runner)
                .filter(node -> !node.fabrics().contains(some.get()))
                .map(NodeInfo::name)
                .collect(Collectors.joining(", "));
        return Optional.of("the whole job uses TCP, since not all its nodes are on one "
                + some.get().split(" ", 2)[0] + " fabric; outside it: " + others);
    }

    /** Whether another host of the job runs on the same kernel, where ranks of unequal priority would starve each other. */
    boolean sharesCores(Host host) {
        return hosts.stream()
                        .filter(other -> other.runner()
                                .machine()
                                .kernel()
                                .equals(host.runner().machine().kernel()))
                        .count()
                > 1;
    }

    public List<Host> remoteHosts() {
        return hosts.stream().filter(host -> !host.local()).toList();
    }

    /** Those that are given an order. */
    public List<Host> workerHosts() {
        return Host.workers(self, hosts, isSandboxed);
    }

    /** Those of {@code nodes}, which may be the workers of any of its steps. */
    public List<Host> hostsOf(Set<NodeId> nodes) {
        return Host.workers(self, hosts, true).stream()
                .filter(host -> nodes.contains(host.runner().id()))
                .toList();
    }

    /** Whether its processes run as the user, with no sandbox. */
    public boolean runsAsUser(Host host) {
        return host.local() && !isSandboxed;
    }

    public Set<NodeId> workers() {
        return workerHosts().stream().map(host -> host.runner().id()).collect(Collectors.toSet());
    }

    public Optional<Host> startedBy(NodeId node) {
        return hosts.stream().filter(host -> host.runner().id().equals(node)).findFirst();
    }

    public OutputNames.Writer writerOf(int rank) {
        int index = 0;
        while (index < hosts.size() - 1
                && rank >= hosts.get(index).firstRank() + hosts.get(index).ranks()) index++;
        return new OutputNames.Writer(rank, index, hosts.get(index).runner().name());
    }

    public Launch.Site siteOf(Host host) {
        return launch.hosts().get(hosts.indexOf(host));
    }

    /** Launchers mix up machines of one name, so each after the first shows the job another. */
    public String hostnameOf(Host host) {
        String own = host.runner().machine().hostname();
        String stem = own.split("\\.", 2)[0];
        boolean taken = machines(self, hosts).stream()
                .takeWhile(node -> !node.equals(host.runner()))
                .anyMatch(node -> node.machine().hostname().split("\\.", 2)[0].equals(stem));
        return taken || !own.matches("[\\w.-]{1,64}")
                ? Labels.from(stem) + "-" + host.runner().id().value().substring(0, 6)
                : own;
    }

    public String describe() {
        return hosts.stream()
                .flatMap(host -> host.parts().stream())
                .map(part -> part.node().name() + " (" + part.ranks() + ")")
                .collect(Collectors.joining(", "));
    }
}
