package potluck.agent.reservation;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.platform.time.Scheduler;

/** The jobs to which this node has committed slots. Slots are freed only after their processes are gone. */
public final class SlotGrants {
    private final Scheduler scheduler;
    private final ReservationLoop loop;
    private final Map<Attempt, Grant> current = new ConcurrentHashMap<>();
    private volatile long lastEndedAt;

    /** One job's committed slots. */
    public static final class Grant {
        private final Attempt attempt;
        private final NodeId submitter;
        private final int slots;
        private final long memoryBytes;
        private final List<Integer> processors;
        private final Set<Runnable> evictions = new HashSet<>();
        private boolean ended;

        private Grant(Effect.Committed commit, List<Integer> processors) {
            attempt = commit.attempt();
            submitter = commit.submitter();
            slots = commit.slotIndexes().size();
            memoryBytes = commit.memoryBytes();
            this.processors = processors;
        }

        public NodeId submitter() {
            return submitter;
        }

        public int slots() {
            return slots;
        }

        /** The memory reserved for the job on this node; 0 if it asked for none. */
        public long memoryBytes() {
            return memoryBytes;
        }

        /** Those that its slots stand for; none means all. */
        public List<Integer> processors() {
            return processors;
        }

        /** {@code endProcesses} must return only when they are gone. False if the grant is over already. */
        public synchronized boolean onEnd(Runnable endProcesses) {
            evictions.add(endProcesses);
            return !ended;
        }

        /** For processes that are gone. */
        public synchronized void forget(Runnable endProcesses) {
            evictions.remove(endProcesses);
        }

        private synchronized List<Runnable> end() {
            ended = true;
            return List.copyOf(evictions);
        }
    }

    /** {@code processorsOf} takes the numbers of some of this node's slots. */
    public SlotGrants(Scheduler scheduler, ReservationLoop loop, UnaryOperator<List<Integer>> processorsOf) {
        this.scheduler = scheduler;
        lastEndedAt = scheduler.millis();
        this.loop = loop;
        loop.perform(effect -> {
            if (effect instanceof Effect.Committed commit)
                current.put(commit.attempt(), new Grant(commit, processorsOf.apply(commit.slotIndexes())));
            if (effect instanceof Effect.Kill kill) scheduler.run(() -> end(kill.attempt()));
        });
    }

    private void end(Attempt attempt) {
        find(attempt)
                .ifPresent(grant -> scheduler.map(grant.end(), eviction -> {
                    eviction.run();
                    return true;
                }));
        lastEndedAt = scheduler.millis();
        current.remove(attempt);
        loop.post(new Event.ProcessesEnded(attempt));
    }

    public Optional<Grant> find(Attempt attempt) {
        return Optional.ofNullable(current.get(attempt));
    }

    /** How long no job has had a slot here. */
    public long idleMillis() {
        return current.isEmpty() ? scheduler.millis() - lastEndedAt : 0;
    }

    public long count(Predicate<NodeId> submitters) {
        return current.values().stream()
                .map(Grant::submitter)
                .filter(submitters)
                .count();
    }

    /** Ends the jobs of some submitters, who are told {@code reason}. */
    public void revoke(Predicate<NodeId> submitters, String reason) {
        for (Grant grant : current.values()) {
            if (submitters.test(grant.submitter)) loop.post(new Event.Revoke(grant.attempt, reason));
        }
    }

    /** Waits, up to {@code patience}, until those submitters have no processes here. */
    public void awaitNone(Predicate<NodeId> submitters, Duration patience) {
        long deadline = scheduler.millis() + patience.toMillis();
        while (count(submitters) > 0 && scheduler.millis() < deadline)
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
}
