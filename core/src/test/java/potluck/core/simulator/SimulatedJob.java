package potluck.core.simulator;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Demand;
import potluck.core.reservation.Effect;
import potluck.core.reservation.WaitReason;

/** A job as its user sees it. */
final class SimulatedJob {
    enum State {
        WAITING,
        RUNNING,
        DONE,
        LOST,
        GAVE_UP,
        CANCELLED,
        /** Its submitter crashed. */
        ABANDONED
    }

    static final long HANGS = -1;

    final JobId id;
    final SimulatedNode submitter;
    final long runMillis;
    final long submittedAtMillis;
    final List<WaitReason> told = new ArrayList<>();

    /** Attempts that started processes and were given up. */
    final List<Attempt> abandonedAttempts = new ArrayList<>();

    Demand demand;
    State state = State.WAITING;
    SimulatedAllocation allocation;
    /** It has given its slots back, and only collects. */
    boolean released;

    /** It has been told that others wait for its nodes. */
    boolean wanted;

    /** It comes back after its submitter has crashed. */
    boolean detached;

    /** It is told to save itself when a node is taken back. */
    boolean moves;

    int failedLaunchesLeft;
    int messages;
    long startedAtMillis;
    long endedAtMillis;
    Effect.@Nullable Start start;
    Effect.@Nullable Lost lost;
    /** Set if it is one lane of an array. */
    @Nullable
    SimulatedLane lane;
    /** Set if a journal decides what becomes of it after a restart. */
    @Nullable
    SimulatedLife life;

    SimulatedJob(JobId id, SimulatedNode submitter, Demand demand, long runMillis, long nowMillis) {
        this.id = id;
        this.submitter = submitter;
        this.demand = demand;
        this.runMillis = runMillis;
        this.submittedAtMillis = nowMillis;
    }

    boolean isRunning() {
        return state == State.RUNNING;
    }

    boolean runs(Attempt attempt) {
        return isRunning() && !released && start.attempt().equals(attempt);
    }

    boolean hasLost(Attempt attempt, NodeId node) {
        return lost != null && lost.attempt().equals(attempt) && lost.node().equals(node);
    }

    boolean hasStarted() {
        return start != null;
    }

    boolean hasEnded() {
        return state != State.WAITING && state != State.RUNNING;
    }

    long waitedMillis() {
        return startedAtMillis - submittedAtMillis;
    }

    int slots() {
        return start.allotments().stream().mapToInt(Allotment::slots).sum();
    }

    Map<String, Integer> ranksByNode() {
        Map<String, Integer> ranks = new LinkedHashMap<>();
        start.allotments().forEach(allotment -> ranks.put(allotment.node().value(), allotment.ranks()));
        return ranks;
    }

    WaitReason lastTold() {
        return told.get(told.size() - 1);
    }
}
