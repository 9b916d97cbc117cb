package potluck.agent.doctor;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.agent.doctor.Rates.Route;
import potluck.agent.doctor.Rates.Side;
import potluck.core.Text;
import potluck.protocol.local.Finding;

/**
 * Picks out the machines and paths that are slow. A link rate is only a ceiling, since virtual devices report any
 * figure: a machine is slow when others do better, and never when it comes near its own link's rate.
 */
final class RateBlame {
    private static final int MAX_PATHS_NAMED = 6;

    /** A machine that is slow with every partner. */
    record SlowSide(int machine, Side side) {}

    private final List<TestedMachine> testedMachines;
    private final Rates rates;
    private final double usual;
    private final List<Integer> ceilings;

    RateBlame(List<TestedMachine> testedMachines, Rates rates) {
        this.testedMachines = testedMachines;
        this.rates = rates;
        usual = usualAmong(rates.machines());
        ceilings = rates.machines().mapToObj(this::ceiling).toList();
    }

    private double usualAmong(IntStream machines) {
        return PeerComparison.usual(machines.boxed()
                .flatMapToDouble(
                        machine -> Arrays.stream(Side.values()).mapToDouble(side -> rates.peak(machine, side))));
    }

    private int linkRate(int machine) {
        int megabits = testedMachines.get(machine).nic().megabits();
        return megabits > 0 ? megabits : Integer.MAX_VALUE;
    }

    /** What the link rates of a machine and of its fastest partner allow. */
    private int ceiling(int machine) {
        int partner = rates.machines()
                .filter(other -> rates.measured().contains(new Route(machine, other)))
                .map(this::linkRate)
                .max()
                .orElse(0);
        return Math.min(linkRate(machine), partner);
    }

    /** A few machines with faster links than the rest are held to each other's standard. */
    private double expected(int machine) {
        double amongEquals =
                usualAmong(rates.machines().filter(other -> ceilings.get(other).equals(ceilings.get(machine))));
        return Math.min(ceilings.get(machine), Math.max(usual, amongEquals));
    }

    List<SlowSide> slowSides() {
        // Between two machines, a slow sender and a slow receiver look the same.
        if (testedMachines.size() < 3) return List.of();
        return rates.machines()
                .boxed()
                .flatMap(machine -> Arrays.stream(Side.values()).map(side -> new SlowSide(machine, side)))
                .filter(each -> PeerComparison.lags(rates.peak(each.machine(), each.side()), expected(each.machine())))
                .toList();
    }

    /** Paths that are slow although both their ends do better with others. */
    List<Route> slowRoutes() {
        List<SlowSide> explained = slowSides();
        return rates.measured().stream()
                .filter(route -> !explained.contains(new SlowSide(route.from(), Side.SENDS))
                        && !explained.contains(new SlowSide(route.to(), Side.RECEIVES)))
                .filter(route -> rates.of(route) == 0 || PeerComparison.lags(rates.of(route), expected(route)))
                .toList();
    }

    private double expected(Route route) {
        double links = Math.min(usual, Math.min(linkRate(route.from()), linkRate(route.to())));
        if (testedMachines.size() < 3) return links;
        return Math.min(links, Math.min(rates.peak(route.from(), Side.SENDS), rates.peak(route.to(), Side.RECEIVES)));
    }

    List<Finding> findings() {
        if (usual == 0) {
            return List.of(Check.BANDWIDTH.warning(
                    List.of(),
                    "most measurements failed",
                    "run `potluck doctor --bandwidth` again when the pool is quiet"));
        }
        List<Finding> findings = new ArrayList<>();
        slowSides().stream()
                .collect(Collectors.groupingBy(
                        SlowSide::machine, TreeMap::new, Collectors.mapping(SlowSide::side, Collectors.toList())))
                .forEach((machine, sides) -> findings.add(slowMachine(machine, sides)));
        List<Route> routes = slowRoutes();
        if (!routes.isEmpty()) findings.add(slowPaths(routes));
        boolean allBelow = rates.machines()
                .allMatch(machine ->
                        linkRate(machine) < Integer.MAX_VALUE && PeerComparison.lags(usual, linkRate(machine)));
        return Check.BANDWIDTH.orOk(
                findings,
                "about " + Math.round(usual) + " Mbit/s between machines, and none lags behind its like"
                        + (allBelow ? "; all are below their link rates, so the limit is one that they share" : ""));
    }

    private Finding slowMachine(int machine, List<Side> sides) {
        TestedMachine tested = testedMachines.get(machine);
        String does = sides.stream()
                .map(side -> side.name().toLowerCase(Locale.ROOT) + " at " + Math.round(rates.peak(machine, side)))
                .collect(Collectors.joining(" and "));
        return Check.BANDWIDTH.warning(
                List.of(tested.name()),
                tested.name() + " " + does + " Mbit/s, where " + Math.round(expected(machine)) + " is to be expected",
                "check the cable, switch port, traffic shaping and other traffic of "
                        + tested.nic().name() + " on " + tested.name() + ", or keep it out of jobs with --exclude "
                        + tested.name());
    }

    private Finding slowPaths(List<Route> routes) {
        String named = routes.stream()
                .limit(MAX_PATHS_NAMED)
                .map(route -> "from " + testedMachines.get(route.from()).name() + " to "
                        + testedMachines.get(route.to()).name() + " " + Math.round(rates.of(route)) + " Mbit/s")
                .collect(Collectors.joining(", "));
        return Check.BANDWIDTH.warning(
                routes.stream()
                        .flatMap(route -> Stream.of(route.from(), route.to()))
                        .distinct()
                        .sorted()
                        .map(machine -> testedMachines.get(machine).name())
                        .toList(),
                Text.count(routes.size(), "path") + " below the usual " + Math.round(usual) + " Mbit/s: " + named
                        + (routes.size() > MAX_PATHS_NAMED ? ", and more" : ""),
                "check what lies between them, such as a router or the cable between two switches");
    }
}
