package potluck.core.ranks;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One rank at one moment, as its observer wrote it down. A rank can write anything there, so no value is trusted. Ranks
 * are always those of {@code MPI_COMM_WORLD}.
 *
 * @param progress differs between two looks of one depth if the rank has done anything in between
 * @param call the one that it is in, or else its last
 * @param operations those that it waits for, and at {@link Depth#MESSAGES} all that it has begun
 */
public record RankState(
        int rank,
        Phase phase,
        long progress,
        @Nullable Call call,
        long nanosInCall,
        Needs needs,
        List<Operation> operations,
        @Nullable Messages messages,
        @Nullable Totals totals,
        @Nullable Stack stack,
        @Nullable RankTrace trace,
        @Nullable RankChecks checks) {
    /** In place of a rank or a tag. Other negative ranks are not known. */
    public static final int ANY = -1;

    public static final int NOBODY = -2;
    public static final int NO_COMMUNICATOR = 0;
    public static final int WORLD = 1;
    /** Messages to one rank are counted in so many channels, by their tags. */
    public static final int CHANNELS = 7;

    /** Which of the parts that may be null a look fills in. */
    public enum Depth {
        GLANCE,
        MESSAGES,
        TOTALS,
        STACK,
        /** Of the trace, only its node's time. */
        CLOCK,
        TRACE,
        /** All but the stack. */
        END
    }

    public enum Phase {
        UNOBSERVED,
        BEFORE_INIT,
        COMPUTING,
        IN_MPI,
        FINALIZED,
        STEPPED_ASIDE
    }

    /** Which of the awaited operations must complete before its call can return. */
    public enum Needs {
        NOT_KNOWN,
        ALL,
        ONE,
        FINALIZE
    }

    public enum Kind {
        SEND,
        RECEIVE,
        COLLECTIVE
    }

    /** An address in a program or library, or a line of a Python file. The module is empty if it is not known. */
    public record Place(String module, long offset, int line) {
        public static final Place UNKNOWN = new Place("", 0, 0);
    }

    public record Call(String name, Place place) {
        /** {@code where} gives an empty text for a place that it cannot name. */
        public String describe(Function<Place, String> where) {
            String at = where.apply(place);
            return at.isEmpty() ? name : name + " at " + at;
        }
    }

    /**
     * A send, a receive or a part in a collective call.
     *
     * @param call the one that began it
     * @param peer of a collective: its root
     * @param number of a collective: how many its communicator had had before
     */
    public record Operation(
            Kind kind,
            boolean awaited,
            boolean buffered,
            Call call,
            int peer,
            int tag,
            int communicator,
            int number,
            long elements) {}

    /** With {@code inDoubt}, the counts may be short, or the rank may be at work in a way that they do not show. */
    public record Messages(boolean inDoubt, List<Channel> channels, List<Communicator> communicators) {}

    /** The keys are sums, over messages, of the communicator in the upper half and the tag in the lower. */
    public record Channel(
            int peer,
            int index,
            int sent,
            int received,
            long sentKeys,
            long receivedKeys,
            long lastSentKey,
            long lastElements,
            Call lastSend) {}

    /** {@code recent} are its last few collective calls. */
    public record Communicator(int id, int size, int collectives, List<Collective> recent) {}

    public record Collective(int number, Call call, int root) {}

    /** Since {@code MPI_Init} returned. */
    public record Totals(long nanos, long nanosInMpi, long collectiveBytes, List<Sent> sent, List<Cost> costs) {}

    public record Sent(int peer, long bytes, long messages) {}

    public record Cost(Call call, long count, long nanos) {}

    /** The innermost frame comes first. */
    public record Stack(List<Frame> frames, int fatalSignal, boolean overflowed) {}

    public record Frame(Place place, String symbol) {}

    public static RankState unobserved(int rank) {
        return new RankState(
                rank, Phase.UNOBSERVED, 0, null, 0, Needs.NOT_KNOWN, List.of(), null, null, null, null, null);
    }

    /** Whether it will neither send nor receive again. */
    public boolean isFinalizing() {
        return phase == Phase.FINALIZED || (phase == Phase.IN_MPI && needs == Needs.FINALIZE);
    }

    /** Whether it can do nothing for the others until one of them does something. */
    public boolean isWaitingOrDone() {
        return phase == Phase.FINALIZED || (phase == Phase.IN_MPI && needs != Needs.NOT_KNOWN);
    }

    public List<Operation> awaited() {
        return operations.stream().filter(Operation::awaited).toList();
    }

    public Stream<Place> places() {
        Stream<Call> calls = Stream.of(
                        Stream.ofNullable(call),
                        operations.stream().map(Operation::call),
                        Stream.ofNullable(messages)
                                .flatMap(its -> its.communicators().stream())
                                .flatMap(communicator -> communicator.recent().stream())
                                .map(Collective::call),
                        Stream.ofNullable(totals)
                                .flatMap(its -> its.costs().stream())
                                .map(Cost::call),
                        Stream.ofNullable(messages)
                                .flatMap(its -> its.channels().stream())
                                .map(Channel::lastSend),
                        Stream.ofNullable(trace).flatMap(its -> its.calls().stream()),
                        Stream.ofNullable(checks).flatMap(RankChecks::calls))
                .flatMap(some -> some);
        return Stream.concat(
                calls.map(Call::place),
                Stream.ofNullable(stack).flatMap(its -> its.frames().stream()).map(Frame::place));
    }
}
