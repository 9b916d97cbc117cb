package potluck.core.simulator;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Event;
import potluck.core.reservation.ResourceVector;
import potluck.core.reservation.Timing;

/** Nodes, their network and their jobs. The seed decides every delay, clock and fault. */
final class SimulatedPool {
    private static final int TRACE_LINES = Integer.getInteger("potluck.trace", 200);
    private static final long PATIENCE_MILLIS = 3_600_000;

    final Timing timing;
    final Stepper stepper;
    final SplittableRandom random;
    final Timeline timeline = new Timeline();
    final Trace trace = new Trace(TRACE_LINES);
    final Network network;
    final Invariants invariants = new Invariants(this);
    final List<SimulatedArray> arrays = new ArrayList<>();

    /** The longest that ending a job's processes takes. */
    int killMillis = 10;

    private final long seed;
    private final Map<NodeId, SimulatedNode> nodes = new LinkedHashMap<>();
    private final Map<JobId, SimulatedJob> jobs = new LinkedHashMap<>();

    SimulatedPool(long seed, Timing timing, Stepper stepper) {
        this.seed = seed;
        this.timing = timing;
        this.stepper = stepper;
        random = new SplittableRandom(seed);
        network = new Network(timeline, random.split());
    }

    static SimulatedPool withSeed(long seed) {
        return new SimulatedPool(seed, Timing.DEFAULT, Stepper.FAITHFUL);
    }

    /** Adds a node, which greets every other at once. */
    SimulatedPool node(String name, int slots) {
        return node(name, slots, 0);
    }

    SimulatedPool node(String name, int slots, long memoryBytes) {
        SimulatedNode node = new SimulatedNode(this, new NodeId(name), new ResourceVector(slots, memoryBytes, 0));
        nodes.put(node.id, node);
        start(node);
        return this;
    }

    /** Adds nodes named n0, n1 and so on. */
    SimulatedPool nodes(int count, int slots) {
        for (int i = 0; i < count; i++) node("n" + i, slots);
        return this;
    }

    void start(SimulatedNode node) {
        node.boot();
        for (SimulatedNode other : nodes.values()) {
            if (other.isUp() && !other.equals(node)) node.deliver(new Event.PeerUp(other.peer()));
        }
        announce(node);
    }

    void restartAgent(SimulatedNode node, int downMillis) {
        node.loseAgent();
        timeline.after(downMillis, () -> {
            if (!node.isUp()) start(node);
        });
    }

    List<SimulatedArray> arraysOf(SimulatedNode node) {
        return arrays.stream().filter(array -> array.node.equals(node)).toList();
    }

    void announce(SimulatedNode node) {
        tellOthers(node, new Event.PeerUp(node.peer()));
    }

    void tellOthers(SimulatedNode about, Event event) {
        for (SimulatedNode other : nodes.values()) {
            if (!other.equals(about)) other.deliver(event);
        }
    }

    SimulatedNode node(NodeId id) {
        return nodes.get(id);
    }

    SimulatedNode node(String name) {
        return node(new NodeId(name));
    }

    Collection<SimulatedNode> nodes() {
        return nodes.values();
    }

    SimulatedJob job(JobId id) {
        return jobs.get(id);
    }

    Collection<SimulatedJob> jobs() {
        return jobs.values();
    }

    long nowMillis() {
        return timeline.nowMillis();
    }

    void note(NodeId node, String what) {
        trace.add(nowMillis(), node, what, List.of());
    }

    /** A demand for this many ranks on any of the nodes so far. */
    DemandBuilder ranks(int ranks) {
        return new DemandBuilder(ranks, nodes.keySet());
    }

    SimulatedJob submit(String node, DemandBuilder demand, long runMillis) {
        return submit(node, demand, runMillis, 0, 1);
    }

    /** The steps share {@code runMillis}. */
    SimulatedJob submit(String node, DemandBuilder demand, long runMillis, int retries, int steps) {
        return submit(node, demand, runMillis, retries, steps, job -> {});
    }

    SimulatedJob submit(
            String node, DemandBuilder demand, long runMillis, int retries, int steps, Consumer<SimulatedJob> adjust) {
        SimulatedJob job =
                new SimulatedJob(new JobId("j" + jobs.size()), node(node), demand.build(), runMillis, nowMillis());
        adjust.accept(job);
        jobs.put(job.id, job);
        job.allocation = new SimulatedAllocation(this, job, retries, steps > 1);
        job.allocation.submit();
        return job;
    }

    void runFor(long millis) {
        explaining(() -> timeline.runUntil(() -> false, millis));
    }

    void runUntil(BooleanSupplier condition) {
        explaining(() -> Invariants.require(
                timeline.runUntil(condition, PATIENCE_MILLIS), "the pool is still waiting after an hour"));
    }

    /** Runs until nothing more is due, and checks that nothing is left. */
    void runToRest() {
        runUntil(timeline::isEmpty);
        explaining(invariants::checkAtRest);
        explaining(() -> arrays.forEach(SimulatedArray::checkAtRest));
    }

    private void explaining(Runnable run) {
        try {
            run.run();
        } catch (RuntimeException e) {
            throw new AssertionError("seed " + seed + ": " + e.getMessage() + "\nlast steps:\n" + trace, e);
        }
    }
}
