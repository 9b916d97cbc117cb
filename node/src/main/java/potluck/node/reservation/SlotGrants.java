package potluck.node.reservation;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.GrantedLease;
import potluck.core.reservation.ResourceVector;
import potluck.mesh.membership.Roster;
import potluck.platform.time.Clock;
import potluck.platform.time.Scheduler;

/** The jobs to which this node has committed slots. Slots are freed only after their processes are gone. */
public final class SlotGrants {
    /** What a job that has saved itself may take to end, and to send its results. */
    public static final Duration AFTER_SAVING = Duration.ofSeconds(5);

    /** Tells a job that its node is being taken back. Never blocks. */
    public interface Recall {
        void send(String reason, long graceMillis);
    }

    private final Scheduler scheduler;
    private final ReservationLoop loop;
    private final Map<Attempt, Grant> current = new ConcurrentHashMap<>();
    private final Map<Attempt, Grant> empty = new ConcurrentHashMap<>();
    private volatile long lastEndedAt;

    /** One job's committed slots. */
    public static final class Grant {
        private final Attempt attempt;
        private final NodeId submitter;
        private final ResourceVector resources;
        private final List<Integer> processors;
        private final List<Integer> gpus;
        private final Set<Runnable> evictions = new HashSet<>();
        private volatile long expiresAtMillis = Long.MAX_VALUE;
        private volatile long saveMillis;
        private volatile Recall recall = (reason, grace) -> {};
        private volatile boolean outlivesAgent;

        private boolean ended;

        private Grant(
                Attempt attempt,
                NodeId submitter,
                ResourceVector resources,
                List<Integer> processors,
                List<Integer> gpus) {
            this.gpus = gpus;
            this.attempt = attempt;
            this.submitter = submitter;
            this.resources = resources;
            this.processors = processors;
        }

        public Attempt attempt() {
            return attempt;
        }

        public JobId job() {
            return attempt.job().whole();
        }

        /** Of a patient job; null for any other. */
        public @Nullable LongSupplier leaseLeft(Clock clock) {
            return expiresAtMillis == Long.MAX_VALUE ? null : () -> expiresAtMillis - clock.millis();
        }

        /** The job wants so long to save itself before the node is taken back. */
        public void savesIn(long millis, Recall hearer) {
            recall = hearer;
            saveMillis = millis;
        }

        public long saveMillis() {
            return saveMillis;
        }

        /** A restart of this agent leaves the job its slots. */
        public void outlivesAgent() {
            outlivesAgent = true;
        }

        /** A deputy on this machine starts its ranks itself, so its patient job needs only the lease. */
        public boolean isOutlivingAgent(Roster roster) {
            return outlivesAgent || (expiresAtMillis != Long.MAX_VALUE && roster.isDeputyHere(submitter));
        }

        public NodeId submitter() {
            return submitter;
        }

        public int slots() {
            return resources.slots();
        }

        /** What is reserved for the job on this node. It has 0 of whatever the job did not ask for. */
        public ResourceVector resources() {
            return resources;
        }

        /** Their places among this machine's. */
        public List<Integer> gpus() {
            return gpus;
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

    /** {@code processorsOf} takes the numbers of some of this node's slots. Patient leases are kept in {@code leases}, for as long as the machine's {@code boot} lasts. */
    public SlotGrants(
            Scheduler scheduler,
            ReservationLoop loop,
            UnaryOperator<List<Integer>> processorsOf,
            Path leases,
            String boot) {
        SavedLeases saved = new SavedLeases(scheduler, leases, boot);
        this.scheduler = scheduler;
        lastEndedAt = scheduler.millis();
        this.loop = loop;
        loop.perform(effect -> {
            if (effect instanceof Effect.Committed commit)
                current.put(
                        commit.attempt(),
                        new Grant(
                                commit.attempt(),
                                commit.submitter(),
                                commit.resources(),
                                processorsOf.apply(commit.slotIndexes()),
                                commit.gpuIndexes()));
            if (effect instanceof Effect.Leased leased) {
                noteLease(leased.lease());
                saved.save(leased.lease());
            }
            if (effect instanceof Effect.Kill kill) {
                if (find(kill.attempt())
                        .filter(grant -> grant.expiresAtMillis != Long.MAX_VALUE)
                        .isPresent()) saved.delete(kill.attempt());
                scheduler.run(() -> end(kill.attempt()));
            }
        });
        for (GrantedLease lease : saved.read()) {
            if (lease.expiresAtMillis() <= scheduler.millis()) {
                saved.delete(lease.attempt());
                continue;
            }
            loop.post(new Event.Restore(lease));
            loop.execute(() -> noteLease(lease));
        }
    }

    private void noteLease(GrantedLease lease) {
        find(lease.attempt()).ifPresent(grant -> grant.expiresAtMillis = lease.expiresAtMillis());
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

    /** For a job of this node's, {@code self}. Its launcher needs no slot here, so the grant may be an empty one, which lasts until {@link #endEmpty}. */
    public Grant ofOwn(Attempt attempt, NodeId self) {
        return find(attempt)
                .orElseGet(() -> empty.computeIfAbsent(
                        attempt, any -> new Grant(attempt, self, ResourceVector.ofMemory(0), List.of(), List.of())));
    }

    /** Returns at once. */
    public void endEmpty(Attempt attempt) {
        Grant grant = empty.remove(attempt);
        if (grant != null) scheduler.run(() -> grant.end().forEach(Runnable::run));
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

    public List<Grant> all() {
        return List.copyOf(current.values());
    }

    /** Ends those jobs, after each that can save itself has had up to {@code grace} for that. Blocks meanwhile. */
    public void takeBack(Predicate<Grant> which, String reason, Duration grace) {
        long longest = 0;
        for (Grant grant : all().stream().filter(which).toList()) {
            long millis = Math.min(grant.saveMillis, grace.toMillis());
            longest = Math.max(longest, millis);
            if (millis > 0) grant.recall.send(reason, millis);
            else loop.post(new Event.Revoke(grant.attempt, reason));
        }
        if (longest == 0) return;
        List<Grant> saving = all().stream().filter(which).toList();
        awaitNoGrant(saving::contains, AFTER_SAVING.plusMillis(longest));
        saving.forEach(grant -> loop.post(new Event.Revoke(grant.attempt, reason)));
    }

    /** Waits, up to {@code timeout}, until those jobs have no processes here. */
    public void awaitNoGrant(Predicate<Grant> which, Duration timeout) {
        long deadline = scheduler.millis() + timeout.toMillis();
        while (current.values().stream().anyMatch(which) && scheduler.millis() < deadline)
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
}
