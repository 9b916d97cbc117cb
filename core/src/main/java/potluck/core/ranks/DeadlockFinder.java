package potluck.core.ranks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.ranks.Deadlock.Cause;
import potluck.core.ranks.Deadlock.Stuck;
import potluck.core.ranks.RankState.Operation;

/**
 * Decides whether some ranks can never go on. It goes by which messages were sent and received, never by how long a rank has
 * waited, and any doubt means that there is no deadlock.
 */
public final class DeadlockFinder {
    private final Map<Integer, RankState> ranks = new TreeMap<>();
    private final boolean isWholeJob;
    private final Unreceived unreceived;
    private final Collectives collectives;
    private final Map<Integer, Stuck> stuck = new TreeMap<>();

    private DeadlockFinder(List<RankState> group, int size) {
        group.forEach(rank -> ranks.put(rank.rank(), rank));
        isWholeJob = group.size() == size;
        unreceived = new Unreceived(group);
        collectives = new Collectives(group);
    }

    /** Takes every rank in order, at {@link RankState.Depth#MESSAGES}. Those that are {@code still} were all as they are shown at one moment. */
    public static Optional<Deadlock> find(List<RankState> ranks, Set<Integer> still) {
        Set<Integer> hopeless = new HashSet<>(still);
        while (true) {
            DeadlockFinder finder = new DeadlockFinder(ClosedGroup.among(ranks, hopeless), ranks.size());
            if (!finder.unreceived.addsUp()) return Optional.empty();
            // A rank that may go on may also end the waits of those that wait for it.
            if (!hopeless.removeAll(finder.mayGoOn())) return finder.verdict();
        }
    }

    private Set<Integer> mayGoOn() {
        Set<Integer> free = new HashSet<>();
        for (RankState rank : ranks.values()) {
            if (!rank.isFinalizing())
                whyStuck(rank).ifPresentOrElse(found -> stuck.put(rank.rank(), found), () -> free.add(rank.rank()));
        }
        return free;
    }

    private Optional<Deadlock> verdict() {
        if (!stuck.isEmpty()) return Optional.of(diagnose());
        // A barrier inside MPI_Finalize can match one of the program's, and then lacks its own partner.
        return collectives
                .mismatchIn(RankState.WORLD)
                .or(collectives::unevenEnd)
                .filter(any ->
                        isWholeJob && ranks.values().stream().anyMatch(rank -> rank.phase() == RankState.Phase.IN_MPI))
                .map(mismatch -> deadlock(Cause.COLLECTIVES, List.of(), mismatch));
    }

    private Optional<Stuck> whyStuck(RankState rank) {
        List<Operation> awaited = rank.awaited().stream()
                .filter(each -> each.kind() == RankState.Kind.COLLECTIVE || each.peer() != RankState.NOBODY)
                .toList();
        Map<Unreceived.Batch, Integer> taken = new HashMap<>();
        List<Stuck> hopeless = awaited.stream()
                .flatMap(each -> whyHopeless(rank, each, taken).stream())
                .toList();
        if (rank.needs() == RankState.Needs.ONE
                && hopeless.size() < rank.awaited().size()) return Optional.empty();
        // A send that nobody takes may be complete all the same, if it was small.
        return hopeless.stream()
                .min(Comparator.comparing(each -> each.operation().kind() == RankState.Kind.SEND));
    }

    private Optional<Stuck> whyHopeless(RankState rank, Operation operation, Map<Unreceived.Batch, Integer> taken) {
        if (operation.communicator() == RankState.NO_COMMUNICATOR) return Optional.empty();
        if (operation.kind() == RankState.Kind.COLLECTIVE) {
            List<Integer> absent = collectives.absentFrom(operation);
            return Optional.of(new Stuck(rank, operation, absent, null))
                    .filter(any -> !absent.isEmpty() || isItselfMismatched(operation));
        }
        int peer = operation.peer();
        if (!ranks.containsKey(peer) && !(peer == RankState.ANY && operation.kind() == RankState.Kind.RECEIVE))
            return Optional.empty();
        List<Integer> peers = peer == RankState.ANY ? List.of() : List.of(peer);
        if (operation.kind() == RankState.Kind.SEND)
            return Optional.of(new Stuck(rank, operation, peers, null)).filter(any -> !maySend(rank.rank(), operation));
        return Optional.of(operation)
                .filter(any -> !mayReceive(rank.rank(), operation, taken))
                .map(any -> new Stuck(rank, operation, peers, nearMiss(rank, operation)));
    }

    private boolean isItselfMismatched(Operation collective) {
        return collectives
                .mismatchIn(collective.communicator())
                .filter(mismatch -> mismatch.call().number() - collective.number() <= 0)
                .isPresent();
    }

    /** Only a receive that names its sender and its tag uses a message up, since another may choose. */
    private boolean mayReceive(int rank, Operation receive, Map<Unreceived.Batch, Integer> taken) {
        boolean isExact = receive.peer() != RankState.ANY && receive.tag() != RankState.ANY;
        for (Unreceived.Batch batch : unreceived.to(rank)) {
            if (batch.mayFit(receive) && (!isExact || taken.merge(batch, 1, Integer::sum) <= batch.count()))
                return true;
        }
        return false;
    }

    private boolean maySend(int rank, Operation send) {
        Unreceived.Label label = new Unreceived.Label(send.communicator(), send.tag());
        boolean isTaken = unreceived.to(send.peer()).stream()
                .noneMatch(batch -> batch.from() == rank
                        && batch.index() == Unreceived.indexOf(send.tag())
                        && (batch.label() == null || batch.label().equals(label)));
        boolean isExpected = Objects.requireNonNull(ranks.get(send.peer())).operations().stream()
                .anyMatch(each -> each.kind() == RankState.Kind.RECEIVE
                        && (each.peer() == RankState.ANY || each.peer() == rank)
                        && label.fits(each));
        return send.buffered() || isTaken || isExpected;
    }

    /** A message that differs from the one that is wanted only in its tag, or only in its communicator. */
    private Unreceived.@Nullable Batch nearMiss(RankState rank, Operation receive) {
        return unreceived.to(rank.rank()).stream()
                .filter(batch -> (receive.peer() == RankState.ANY || batch.from() == receive.peer())
                        && !batch.isExpectedBy(rank))
                .filter(batch -> batch.label() != null
                        && (batch.label().communicator() == receive.communicator()
                                || receive.tag() == RankState.ANY
                                || batch.label().tag() == receive.tag()))
                .findFirst()
                .orElse(null);
    }

    private Deadlock diagnose() {
        for (Stuck each : stuck.values()) {
            Optional<Collectives.Mismatch> mismatch =
                    collectives.mismatchIn(each.operation().communicator());
            if (mismatch.isPresent()) return deadlock(Cause.COLLECTIVES, List.of(), mismatch.get());
        }
        List<Integer> missing = where(each -> each.nearMiss() != null);
        if (!missing.isEmpty())
            return deadlock(
                    Objects.requireNonNull(stuck.get(missing.get(0))).missesByTag() ? Cause.TAGS : Cause.COMMUNICATORS,
                    missing,
                    null);
        List<Integer> cycle = cycleOfMessages();
        if (!cycle.isEmpty()) {
            boolean sends = cycle.stream()
                    .map(stuck::get)
                    .anyMatch(each -> each.operation().kind() == RankState.Kind.SEND);
            return deadlock(sends ? Cause.SENDS : Cause.RECEIVES, cycle, null);
        }
        List<Integer> left = where(this::waitsForFinalized);
        if (!left.isEmpty()) return deadlock(Cause.FINALIZED, left, null);
        List<Integer> open = where(each -> each.operation().kind() == RankState.Kind.RECEIVE
                && each.peers().isEmpty());
        return deadlock(open.isEmpty() ? Cause.ABSENT : Cause.NO_SENDER, open, null);
    }

    private boolean waitsForFinalized(Stuck each) {
        return each.peers().isEmpty()
                ? stuck.size() == 1 && ranks.size() > 1
                : each.peers().stream().anyMatch(peer -> !stuck.containsKey(peer));
    }

    private List<Integer> where(Predicate<Stuck> test) {
        return stuck.values().stream()
                .filter(test)
                .map(each -> each.rank().rank())
                .toList();
    }

    private List<Integer> cycleOfMessages() {
        Set<Integer> seen = new HashSet<>();
        for (int start : stuck.keySet()) {
            List<Integer> path = new ArrayList<>();
            int rank = start;
            while (rank >= 0 && seen.add(rank)) {
                path.add(rank);
                Stuck each = stuck.get(rank);
                rank = each == null || each.operation().kind() == RankState.Kind.COLLECTIVE
                        ? -1
                        : each.operation().peer();
            }
            if (path.contains(rank)) return path.subList(path.indexOf(rank), path.size());
        }
        return List.of();
    }

    private Deadlock deadlock(Cause cause, List<Integer> first, Collectives.@Nullable Mismatch mismatch) {
        return new Deadlock(
                cause,
                Stream.concat(first.stream(), stuck.keySet().stream())
                        .distinct()
                        .map(stuck::get)
                        .toList(),
                ranks.values().stream().filter(RankState::isFinalizing).toList(),
                mismatch,
                isWholeJob);
    }
}
