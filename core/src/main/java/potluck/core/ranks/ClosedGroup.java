package potluck.core.ranks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import potluck.core.ranks.RankState.Operation;

/** Finds the ranks that wait only for each other, so that nothing that the rest go on to do can end their waits. */
public final class ClosedGroup {
    // No rank can leave one of these before all have come to it.
    private static final Set<String> MEETINGS = Set.of("MPI_Barrier", "MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall");

    private record Way(int from, int to, int index) {}

    private final Map<Integer, RankState> members = new TreeMap<>();
    private final int size;
    private final Map<Way, Integer> received = new HashMap<>();

    private ClosedGroup(List<RankState> ranks, Set<Integer> still) {
        size = ranks.size();
        for (RankState rank : ranks) {
            RankState.Messages messages = rank.messages();
            if (still.contains(rank.rank()) && rank.isWaitingOrDone() && (messages == null || !messages.inDoubt()))
                members.put(rank.rank(), rank);
            if (messages != null)
                messages.channels()
                        .forEach(channel -> received.put(
                                new Way(channel.peer(), rank.rank(), channel.index()), channel.received()));
        }
    }

    /** Takes every rank in order, at {@link RankState.Depth#MESSAGES}. Those that are {@code still} have been as they are shown for a while. */
    static List<RankState> among(List<RankState> ranks, Set<Integer> still) {
        ClosedGroup group = new ClosedGroup(ranks, still);
        group.members.values().removeIf(rank -> rank.messages() == null);
        boolean hasShrunk = group.members.size() < group.size;
        while (hasShrunk) {
            Collectives collectives = new Collectives(new ArrayList<>(group.members.values()));
            hasShrunk = group.members
                    .values()
                    .removeIf(rank -> !rank.isFinalizing()
                            && !rank.awaited().stream().allMatch(each -> group.isWithin(rank, each, collectives)));
        }
        return List.copyOf(group.members.values());
    }

    /** Whether a glance leaves that possible, and so a closer look is worth its cost. */
    public static boolean mayBeAmong(List<RankState> ranks, Set<Integer> still) {
        ClosedGroup group = new ClosedGroup(ranks, still);
        if (group.members.size() == group.size) return true;
        boolean hasShrunk = true;
        while (hasShrunk)
            hasShrunk = group.members
                    .values()
                    .removeIf(rank -> rank.awaited().stream()
                            .anyMatch(each -> each.kind() != RankState.Kind.COLLECTIVE && group.isForOutsider(each)));
        // Ranks in one collective call wait for those that are not there, and one rank cannot be stuck by itself but on
        // a message.
        List<Operation> awaited = group.members.values().stream()
                .flatMap(rank -> rank.awaited().stream())
                .toList();
        return awaited.stream().anyMatch(each -> each.kind() != RankState.Kind.COLLECTIVE)
                || awaited.stream()
                                .map(each -> List.of(
                                        each.communicator(),
                                        each.number(),
                                        each.call().name(),
                                        each.peer()))
                                .distinct()
                                .count()
                        > 1
                || (!awaited.isEmpty() && group.members.values().stream().anyMatch(RankState::isFinalizing));
    }

    private boolean isForOutsider(Operation message) {
        return message.peer() == RankState.ANY
                ? message.communicator() == RankState.WORLD
                : message.peer() != RankState.NOBODY && !members.containsKey(message.peer());
    }

    private boolean isWithin(RankState rank, Operation operation, Collectives collectives) {
        if (operation.kind() == RankState.Kind.COLLECTIVE)
            return (collectives.hasAllOf(operation.communicator()) && !hasSentOutside(rank))
                    || (MEETINGS.contains(operation.call().name())
                            && !collectives.absentFrom(operation).isEmpty());
        if (operation.peer() == RankState.ANY) return collectives.hasAllOf(operation.communicator());
        return !isForOutsider(operation) && (operation.kind() == RankState.Kind.RECEIVE || !hasSentOutside(rank));
    }

    /** Those messages may fill its MPI's buffers, and so hold up a send that would otherwise return. */
    private boolean hasSentOutside(RankState rank) {
        return Objects.requireNonNull(rank.messages()).channels().stream()
                .anyMatch(channel -> !members.containsKey(channel.peer())
                        && channel.sent()
                                != received.getOrDefault(new Way(rank.rank(), channel.peer(), channel.index()), 0));
    }
}
