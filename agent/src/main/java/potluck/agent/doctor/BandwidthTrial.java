package potluck.agent.doctor;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import potluck.agent.doctor.Rates.Route;
import potluck.protocol.local.Bandwidth;
import potluck.protocol.local.Finding;

/** Measures rates between machines, one at a time so that no measurement takes from another. */
final class BandwidthTrial {
    private static final int MAX_MACHINES = 128;
    /** All pairs of eight machines. In a larger pool each machine meets only its neighbours in the list. */
    private static final int PAIRS = 28;

    private static final int SECOND_LOOKS = 2;
    private static final int MAX_ROUTES_PER_LOOK = 32;
    private static final int WITNESSES = 2;
    private static final Duration GLANCE = Duration.ofMillis(300);
    private static final Duration CLOSE_LOOK = Duration.ofMillis(750);

    interface Meter {
        /** 0 if the measurement fails. */
        double megabits(TestedMachine sender, TestedMachine receiver, Duration time);
    }

    record Result(List<Finding> findings, Bandwidth matrix) {}

    private final List<TestedMachine> testedMachines;
    private final Meter meter;
    private final Rates rates;

    private BandwidthTrial(List<TestedMachine> testedMachines, Meter meter) {
        this.testedMachines = testedMachines;
        this.meter = meter;
        rates = new Rates(testedMachines.size());
    }

    /** Blocks. There must be two testedMachines or more. */
    static Result run(List<TestedMachine> all, Meter meter) {
        List<TestedMachine> testedMachines = all.stream().limit(MAX_MACHINES).toList();
        BandwidthTrial trial = new BandwidthTrial(testedMachines, meter);
        trial.measure(trial.firstRoutes(), GLANCE);
        for (int look = 0; look < SECOND_LOOKS; look++) trial.measure(trial.doubtfulRoutes(), CLOSE_LOOK);
        List<Finding> findings = new ArrayList<>(new RateBlame(testedMachines, trial.rates).findings());
        if (all.size() > testedMachines.size()) {
            findings.add(Check.BANDWIDTH.warning(
                    List.of(),
                    "only " + MAX_MACHINES + " of " + all.size() + " machines were measured",
                    "measure the others with a tool such as iperf3"));
        }
        return new Result(
                findings,
                new Bandwidth(testedMachines.stream().map(TestedMachine::name).toList(), trial.rates.matrix()));
    }

    private void measure(Collection<Route> routes, Duration time) {
        for (Route route : routes)
            rates.add(route, meter.megabits(testedMachines.get(route.from()), testedMachines.get(route.to()), time));
    }

    private Set<Route> firstRoutes() {
        int size = testedMachines.size();
        int furthest = size * (size - 1) / 2 <= PAIRS ? size / 2 : Math.max(1, PAIRS / size);
        Set<Route> routes = new LinkedHashSet<>();
        for (int step = 1; step <= furthest; step++) {
            for (int one = 0; one < size; one++) {
                routes.add(new Route(one, (one + step) % size));
                routes.add(new Route((one + step) % size, one));
            }
        }
        return routes;
    }

    /** A suspect meets the fastest machines, since its partners so far may have been the slow ones. */
    private List<Route> doubtfulRoutes() {
        RateBlame blame = new RateBlame(testedMachines, rates);
        Stream<Route> ofSuspects = blame.slowSides().stream().flatMap(slow -> {
            Rates.Side opposite = slow.side() == Rates.Side.SENDS ? Rates.Side.RECEIVES : Rates.Side.SENDS;
            return rates.machines()
                    .filter(other -> other != slow.machine())
                    .boxed()
                    .sorted(Comparator.comparingDouble(other -> -rates.peak(other, opposite)))
                    .limit(WITNESSES)
                    .map(other -> slow.side().route(slow.machine(), other));
        });
        return Stream.concat(ofSuspects, blame.slowRoutes().stream())
                .distinct()
                .limit(MAX_ROUTES_PER_LOOK)
                .toList();
    }
}
