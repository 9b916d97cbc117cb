package potluck.node.process;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankState.Depth;
import potluck.platform.Quietly;
import potluck.platform.time.Clock;

/** The observers of one step's ranks on this node. Their memory is read only when somebody asks. */
final class ObservedRanks implements Closeable {
    private static final int LAST_SIGNAL = 64;
    private static final int STACK_TRIES = 20;
    private static final long STACK_PAUSE_NANOS = 25_000_000;

    private static final class Rank {
        final RandomAccessFile file;
        final long process;
        long endedAtNanos;

        Rank(RandomAccessFile file, long process) {
            this.file = file;
            this.process = process;
        }
    }

    private final Map<Integer, Rank> ranks = new TreeMap<>();
    private final Map<Integer, LongSupplier> calls = new ConcurrentHashMap<>();
    private final IntConsumer askForStack;
    private boolean closed;

    ObservedRanks(IntConsumer askForStack) {
        this.askForStack = askForStack;
    }

    /** A rank that is a script may start one MPI program after another. */
    synchronized void add(int rank, long process, String path) {
        if (closed) return;
        try {
            Rank added = new Rank(new RandomAccessFile(path, "r"), process);
            Rank before = ranks.put(rank, added);
            if (before != null) Quietly.close(before.file);
            calls.put(rank, ObserverMemory.callsIn(added.file));
        } catch (IOException e) {
            // The step has ended already.
        }
    }

    long mpiCalls() {
        long sum = 0;
        for (LongSupplier ofRank : calls.values()) sum += ofRank.getAsLong();
        return sum;
    }

    /** Gives its state if it has crashed. */
    synchronized Optional<RankState> ended(int number) {
        Rank rank = ranks.get(number);
        if (rank == null) return Optional.empty();
        rank.endedAtNanos = Clock.machine().nanos();
        return Optional.of(read(number, rank, Depth.STACK, Set.of()))
                .filter(state -> state.stack() != null
                        && state.stack().fatalSignal() > 0
                        && state.stack().fatalSignal() <= LAST_SIGNAL);
    }

    List<RankState> look(Depth depth) {
        Set<Integer> unanswered = depth == Depth.STACK ? recordStacks() : Set.of();
        synchronized (this) {
            Set<String> sending = ranks.values().stream()
                    .filter(rank -> depth == Depth.MESSAGES && rank.endedAtNanos == 0)
                    .findFirst()
                    .map(rank -> RankActivity.sendingSockets(rank.process))
                    .orElse(Set.of());
            return ranks.entrySet().stream()
                    .map(each -> read(
                            each.getKey(),
                            each.getValue(),
                            unanswered.contains(each.getKey()) ? Depth.GLANCE : depth,
                            sending))
                    .toList();
        }
    }

    private static RankState read(int number, Rank rank, Depth depth, Set<String> sending) {
        try {
            ObserverMemory memory = new ObserverMemory(rank.file);
            boolean runs = rank.endedAtNanos == 0;
            RankActivity activity = runs && depth == Depth.MESSAGES
                    ? RankActivity.of(rank.process, memory, sending)
                    : RankActivity.NONE;
            return memory.state(number, depth, activity, Clock.machine().nanos(), rank.endedAtNanos);
        } catch (IOException e) {
            return RankState.unobserved(number);
        }
    }

    /** Gives the ranks that did not. One that sleeps is not disturbed, so each is asked until it is found awake. */
    private Set<Integer> recordStacks() {
        Map<Integer, Integer> before = traceCounts();
        for (int i = 0; i < STACK_TRIES && !before.isEmpty(); i++) {
            before.keySet().forEach(askForStack::accept);
            LockSupport.parkNanos(STACK_PAUSE_NANOS);
            before.entrySet().retainAll(traceCounts().entrySet());
        }
        return before.keySet();
    }

    private synchronized Map<Integer, Integer> traceCounts() {
        Map<Integer, Integer> counts = new HashMap<>();
        ranks.forEach((number, rank) -> {
            try {
                if (rank.endedAtNanos == 0) counts.put(number, new ObserverMemory(rank.file).traces());
            } catch (IOException e) {
                // It will be shown as not observed.
            }
        });
        return counts;
    }

    @Override
    public synchronized void close() {
        closed = true;
        ranks.values().forEach(rank -> Quietly.close(rank.file));
        ranks.clear();
    }
}
