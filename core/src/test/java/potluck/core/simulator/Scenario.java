package potluck.core.simulator;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import potluck.core.TaskList;
import potluck.core.allocation.AllocationEvent;
import potluck.core.job.Milestone;
import potluck.core.reservation.Event;
import potluck.core.reservation.Limits;
import potluck.core.reservation.Timing;

/** One seed's pool, jobs and faults. The faults stop after a while, and the pool must then come to rest. */
final class Scenario {
    private static final int FAULTY_MILLIS = 20_000;

    /** Jobs are stuck soon enough for the yielding rule to meet the faults. */
    private static final Timing IMPATIENT = new Timing(200, 1_000, 4_000, 8_000, 10_000, 1_000, 1_500, 500);

    private final SimulatedPool pool;
    private final SplittableRandom random;
    private final List<SimulatedNode> nodes;

    /** Nearly all jobs have time limits, so that loans meet the faults. */
    private final boolean timed;
    /** Which entries reach the journals of jobs, if they have any. */
    private @Nullable Predicate<Milestone> journalled;

    private Scenario(long seed, Stepper stepper) {
        pool = new SimulatedPool(seed, seed % 3 == 0 ? IMPATIENT : Timing.DEFAULT, stepper);
        random = pool.random.split();
        // A few pools are larger than the number of nodes that a waiting job queues at.
        int size = chance(0.02) ? random.nextInt(16, 24) : random.nextInt(2, 6);
        for (int i = 0; i < size; i++)
            pool.node("n" + i, chance(0.1) ? 0 : random.nextInt(1, 5), random.nextInt(2, 13));
        nodes = List.copyOf(pool.nodes());
        timed = chance(0.4);
    }

    /** Throws an {@link AssertionError} with the seed and the trace if an invariant fails. */
    static SimulatedPool run(long seed, Stepper stepper) {
        return new Scenario(seed, stepper).run();
    }

    /** The seed's pool, jobs and faults, with arrays among the jobs, and more restarts of their agents. */
    static SimulatedPool runWithArrays(long seed, ArrayStepper stepper) {
        Scenario scenario = new Scenario(seed, Stepper.FAITHFUL);
        for (int i = scenario.random.nextInt(1, 3); i > 0; i--)
            scenario.pool.timeline.after(scenario.random.nextInt(3_000), () -> scenario.submitArray(stepper));
        return scenario.run();
    }

    /** The seed's pool, jobs and faults, with journals that decide what comes back, and more restarts of agents. */
    static SimulatedPool runWithJournals(long seed, Predicate<Milestone> isWritten) {
        Scenario scenario = new Scenario(seed, Stepper.FAITHFUL);
        scenario.journalled = isWritten;
        return scenario.run();
    }

    private void keepJournal(SimulatedJob job, Predicate<Milestone> isWritten) {
        SimulatedLife life = new SimulatedLife(pool, job, chance(0.8), isWritten);
        job.life = life;
        job.detached = true;
        if (chance(0.5)) return;
        pool.timeline.after(random.nextInt(3_000), () -> {
            if (chance(0.5)) job.submitter.whenAwake(life::suspend);
            else crash(job.submitter, random.nextInt(3_000));
        });
    }

    private void submitArray(ArrayStepper stepper) {
        SimulatedNode node = any(nodes);
        if (!node.isAwake()) return;
        DemandBuilder demand = pool.ranks(chance(0.7) ? 1 : 2).near(node.id.value());
        if (chance(0.5)) demand.patience(random.nextInt(5_000, 25_000));
        TaskList list = TaskList.parse("1-" + random.nextInt(1, 25) + (chance(0.5) ? "%" + random.nextInt(1, 4) : ""));
        SimulatedArray array = new SimulatedArray(
                pool,
                node,
                new SimulatedArray.Terms(
                        list,
                        demand,
                        any(List.of(100, 1_500, 5_000)),
                        chance(0.8),
                        chance(0.4),
                        chance(0.15),
                        chance(0.15) ? 4_000 : 0,
                        chance(0.7) ? 0 : 0.08),
                stepper);
        pool.arrays.add(array);
        for (int i = random.nextInt(3); i > 0; i--) {
            pool.timeline.after(random.nextInt(FAULTY_MILLIS / 2), () -> {
                if (chance(0.3)) node.whenAwake(array::suspend);
                else crash(node, random.nextInt(3_000));
            });
        }
    }

    private SimulatedPool run() {
        pool.killMillis = chance(0.5) ? 10 : 700;
        changeWeather();
        int burstMillis = chance(0.5) ? 20 : FAULTY_MILLIS / 2;
        for (int i = random.nextInt(2, timed ? 10 : 7); i > 0; i--)
            pool.timeline.after(random.nextInt(burstMillis), this::submit);
        for (int i = random.nextInt(6); i > 0; i--) {
            pool.timeline.after(random.nextInt(chance(0.3) ? burstMillis : FAULTY_MILLIS / 2), this::fault);
        }
        pool.timeline.after(FAULTY_MILLIS, this::heal);
        pool.runToRest();
        return pool;
    }

    private void submit() {
        SimulatedNode node = any(nodes);
        if (!node.isAwake()) return;
        int slots = nodes.stream().mapToInt(each -> each.slots()).sum();
        int ranks = chance(0.05) ? 1000 : 1 + random.nextInt(1 + (chance(0.5) ? slots : slots / 3));
        DemandBuilder demand = pool.ranks(ranks);
        if (chance(0.15)) demand.upTo(ranks + random.nextInt(8));
        if (chance(0.15)) demand.ranksPerNode(random.nextInt(1, 3));
        if (chance(0.15)) demand.cpusPerRank(2);
        if (chance(0.08)) demand.eachNode();
        if (chance(0.15)) demand.excluding(any(nodes).id.value());
        if (chance(0.15)) demand.group(any(nodes).id.value(), any(nodes).id.value());
        if (chance(0.15)) demand.waitMillis(chance(0.5) ? 0 : random.nextInt(5_000));
        if (chance(0.5)) demand.home((chance(0.8) ? node : any(nodes)).id.value());
        else if (chance(0.7)) demand.near(node.id.value());
        if (chance(0.25)) demand.memoryPerRank(random.nextInt(1, 4));
        if (chance(0.15)) demand.memoryPerNode(random.nextInt(1, 7));
        if (chance(0.1)) demand.wholeNodes();
        int runMillis = random.nextInt(chance(0.35) ? 20_000 : 600);
        // Nothing enforces a limit here, so some jobs outstay theirs.
        if (chance(timed ? 0.95 : 0.1)) demand.timeLimit(1 + (long) (runMillis * random.nextDouble(0.2, 3)));
        if (chance(0.3)) demand.patience(random.nextInt(5_000, 25_000));
        SimulatedJob job =
                pool.submit(node.id.value(), demand, runMillis, random.nextInt(3), chance(0.2) ? 3 : 1, own -> {
                    own.detached = chance(0.4);
                    own.moves = chance(0.15);
                    if (journalled != null) keepJournal(own, journalled);
                });
        if (chance(0.1)) job.failedLaunchesLeft = 1;
    }

    /** Faults teach the most where a job is running. */
    private SimulatedNode victim() {
        List<SimulatedJob> running =
                pool.jobs().stream().filter(SimulatedJob::isRunning).toList();
        if (running.isEmpty() || chance(0.25)) return any(nodes);
        SimulatedJob job = any(running);
        return chance(0.4)
                ? job.submitter
                : pool.node(any(job.start.allotments()).node());
    }

    private void fault() {
        SimulatedNode node = victim();
        int lastsMillis = chance(0.5) ? random.nextInt(7_000, 14_000) : random.nextInt(chance(0.5) ? 500 : 7_000);
        switch (random.nextInt(11)) {
            case 0 -> crash(node, lastsMillis);
            case 1 -> {
                // Its last messages are still on their way long after it has died.
                pool.network.set(new Network.Weather(1, 20, 0, 0, 0.5));
                pool.timeline.after(random.nextInt(2_000), () -> crash(node, lastsMillis));
            }
            case 2 -> {
                if (node.isAwake()) node.sleep();
                pool.timeline.after(lastsMillis, node::wake);
            }
            case 3, 4 -> partition(node, lastsMillis);
            case 5 -> changeWeather();
            case 6 -> node.configure(random.nextInt(5), chance(0.5), anyLimits());
            case 7 ->
                pool.invariants
                        .liveAttempts(node)
                        .forEach(attempt -> node.deliver(new Event.Revoke(attempt, "its volunteer is back")));
            case 8 -> any(nodes).deliver(new Event.PeerDown(node.id));
            case 9 -> pool.jobs().forEach(job -> job.allocation.recall(node.id));
            default -> changeMind();
        }
    }

    private void crash(SimulatedNode node, int downMillis) {
        if (!node.isUp()) return;
        if (chance(0.5)) node.crash();
        else node.loseAgent();
        if (chance(0.5)) pool.tellOthers(node, new Event.PeerDown(node.id));
        pool.timeline.after(downMillis, () -> {
            if (!node.isUp()) pool.start(node);
        });
    }

    private void partition(SimulatedNode victim, int lastsMillis) {
        boolean oneWay = chance(0.4);
        boolean noticed = chance(0.3);
        List<SimulatedNode> side = nodes.stream()
                .filter(node -> node.equals(victim) || chance(0.25))
                .toList();
        for (SimulatedNode from : side) {
            pool.note(from.id, oneWay ? "is on the unheard side of a partition" : "is on one side of a partition");
            for (SimulatedNode to : nodes) {
                if (side.contains(to)) continue;
                pool.network.cut(from.id, to.id);
                if (!oneWay) pool.network.cut(to.id, from.id);
                if (noticed) to.deliver(new Event.PeerDown(from.id));
            }
        }
        pool.timeline.after(lastsMillis, pool.network::mendLinks);
    }

    private void changeWeather() {
        pool.network.set(new Network.Weather(
                1,
                any(List.of(2, 2, 20, 300, 1_500)),
                any(List.of(0.0, 0.02, 0.1, 0.4)),
                any(List.of(0.0, 0.05, 0.2)),
                any(List.of(0.0, 0.02, 0.25))));
    }

    private void changeMind() {
        if (pool.jobs().isEmpty()) return;
        SimulatedJob job = any(List.copyOf(pool.jobs()));
        job.submitter.whenAwake(() -> {
            if (chance(0.5)) {
                job.submitter.cancel(job);
            } else if (!job.hasEnded()) {
                job.demand = pool.ranks(1).excluding(any(nodes).id.value()).like(job.demand);
                job.allocation.tell(new AllocationEvent.PoolChanged());
            }
        });
    }

    private Limits anyLimits() {
        return chance(0.5)
                ? Limits.NONE
                : new Limits(
                        random.nextInt(6),
                        random.nextInt(8),
                        1_000L * random.nextInt(3),
                        6_000L * random.nextInt(3),
                        0);
    }

    private void heal() {
        pool.network.mendLinks();
        pool.network.set(Network.Weather.CALM);
        for (SimulatedNode node : nodes) {
            node.wake();
            if (!node.isUp()) pool.start(node);
        }
        for (SimulatedNode node : nodes) node.configure(node.slots(), true, Limits.NONE);
    }

    private boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
