package potluck.node.process;

import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankState.Call;
import potluck.core.ranks.RankState.Depth;
import potluck.core.ranks.RankState.Needs;
import potluck.core.ranks.RankState.Operation;
import potluck.core.ranks.RankState.Phase;
import potluck.core.ranks.RankState.Place;
import potluck.core.ranks.RankTrace;

/**
 * One reading of the memory that a rank's observer writes; {@code native/observer/memory.h} has the layout. The rank
 * can write anything there at any time, so every number that leads to another read is checked.
 */
final class ObserverMemory {
    static final int FIXED_BYTES = 148_768;
    static final int PEER_BYTES = 352;

    private static final int LAYOUT = 2;
    private static final int HEADER_BYTES = 176;
    private static final int MAX_COSTS = 64;
    private static final int RECENT_COLLECTIVES = 4;
    private static final int KIND_MASK = 3;
    private static final int IDLE = 8;
    private static final int BUFFERED = 16;
    private static final int OTHER_THREADS = 1;

    // In the header.
    private static final int PHASE = 4;
    private static final int CALLS = 8;
    private static final int STARTED_AT = 16;
    private static final int ENTERED_AT = 24;
    private static final int ENDED_AT = 32;
    private static final int NANOS_IN_MPI = 40;
    private static final int COLLECTIVE_BYTES = 48;
    private static final int SITE = 56;
    private static final int NEEDS = 60;
    private static final int DOUBTS = 64;
    private static final int FUTEX_CALL = 72;
    private static final int RANKS = 76;
    private static final int SITE_COUNT = 80;
    private static final int TRACES = 88;
    private static final int FRAME_COUNT = 92;
    private static final int FATAL_SIGNAL = 96;
    private static final int STACK_OVERFLOWED = 100;
    private static final int MPI_THREADS = 104;

    record Array(int offset, int entryBytes, int length) {
        int end() {
            return offset + entryBytes * length;
        }
    }

    private static final Array BLOCKING = new Array(176, 56, 2);
    private static final Array FRAMES = new Array(288, 64, 48);
    private static final Array COMMUNICATORS = new Array(3360, 48, 128);
    private static final Array MODULES = new Array(9504, 256, 64);
    private static final Array SITES = new Array(25_888, 64, 1024);
    private static final Array REQUESTS = new Array(91_424, 56, 1024);

    private final RandomAccessFile file;
    private final ByteBuffer header;
    private final Array peers;
    private final Map<Integer, String> modules = new HashMap<>();
    private final Map<Integer, Call> calls = new HashMap<>();

    ObserverMemory(RandomAccessFile file) throws IOException {
        this.file = file;
        if (file.length() < FIXED_BYTES) throw new EOFException("the observer's memory is too small");
        header = read(0, HEADER_BYTES);
        peers = new Array(FIXED_BYTES, PEER_BYTES, (int)
                Math.max(0, Math.min(header.getInt(RANKS), (file.length() - FIXED_BYTES) / PEER_BYTES)));
    }

    ByteBuffer read(int offset, int length) throws IOException {
        byte[] bytes = new byte[length];
        file.seek(offset);
        file.readFully(bytes);
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }

    List<ByteBuffer> entries(Array array, int wanted) throws IOException {
        int count = Math.max(0, Math.min(wanted, array.length()));
        ByteBuffer all = read(array.offset(), count * array.entryBytes());
        return IntStream.range(0, count)
                .mapToObj(i ->
                        all.slice(i * array.entryBytes(), array.entryBytes()).order(ByteOrder.nativeOrder()))
                .toList();
    }

    private List<ByteBuffer> entries(Array array) throws IOException {
        return entries(array, array.length());
    }

    private @Nullable ByteBuffer entry(Array array, int index) throws IOException {
        return index < 0 || index >= array.length()
                ? null
                : read(array.offset() + index * array.entryBytes(), array.entryBytes());
    }

    /** Reads how far the rank has come in MPI, with no system call. Its supervisor has sealed the memory's size. */
    static LongSupplier callsIn(RandomAccessFile file) throws IOException {
        ByteBuffer header = file.getChannel()
                .map(FileChannel.MapMode.READ_ONLY, 0, HEADER_BYTES)
                .order(ByteOrder.nativeOrder());
        return () -> header.getLong(CALLS) + header.getLong(STARTED_AT);
    }

    int traces() {
        return header.getInt(TRACES);
    }

    int futexCall() {
        return header.getInt(FUTEX_CALL);
    }

    /** The threads that {@code MPI_Init} started, as the rank knows them. */
    Set<Long> mpiThreads() {
        return IntStream.iterate(MPI_THREADS, at -> at < HEADER_BYTES, at -> at + Integer.BYTES)
                .mapToObj(at -> (long) header.getInt(at))
                .collect(Collectors.toSet());
    }

    /** {@code clockNanos} is the monotonic clock's time. {@code endedAtNanos} is what it was when the rank ended, or 0. */
    RankState state(int rank, Depth depth, RankActivity activity, long clockNanos, long endedAtNanos)
            throws IOException {
        long nowNanos = endedAtNanos == 0 ? clockNanos : endedAtNanos;
        Phase phase = header.getInt(0) == LAYOUT ? choose(Phase.values(), header.getInt(PHASE)) : Phase.UNOBSERVED;
        if (phase == Phase.UNOBSERVED) return RankState.unobserved(rank);
        boolean inCall = phase == Phase.IN_MPI && header.getLong(STARTED_AT) != 0;
        long nanosInCall = inCall ? Math.max(0, nowNanos - header.getLong(ENTERED_AT)) : 0;
        Needs needs = inCall ? choose(Needs.values(), header.getInt(NEEDS)) : Needs.NOT_KNOWN;
        boolean isEnd = depth == Depth.END;
        ObserverExtras extras =
                (isEnd || depth == Depth.TRACE) && file.length() >= (long) peers.end() + ObserverExtras.BYTES
                        ? new ObserverExtras(this, peers.end())
                        : null;
        return new RankState(
                rank,
                phase,
                header.getLong(CALLS) + header.getLong(STARTED_AT) + activity.switches(),
                header.getInt(SITE) < 0 ? null : call(header.getInt(SITE)),
                nanosInCall,
                needs,
                needs == Needs.NOT_KNOWN && !isEnd ? List.of() : operations(isEnd || depth == Depth.MESSAGES),
                (isEnd || depth == Depth.MESSAGES) ? messages(activity) : null,
                (isEnd || depth == Depth.TOTALS) && header.getLong(STARTED_AT) != 0
                        ? totals(nanosInCall, nowNanos)
                        : null,
                depth == Depth.STACK ? stack() : null,
                (extras != null || depth == Depth.CLOCK) ? trace(extras, inCall, nowNanos, clockNanos) : null,
                isEnd && extras != null ? extras.checks((header.getInt(DOUBTS) & OTHER_THREADS) != 0) : null);
    }

    private RankTrace trace(@Nullable ObserverExtras extras, boolean inCall, long nowNanos, long clockNanos)
            throws IOException {
        long end = header.getLong(ENDED_AT) == 0 ? nowNanos : header.getLong(ENDED_AT);
        List<Call> sites = new ArrayList<>();
        List<RankTrace.Span> spans = new ArrayList<>();
        if (extras != null) {
            for (ByteBuffer site : entries(SITES, header.getInt(SITE_COUNT))) sites.add(call(site));
            spans.addAll(extras.spans());
            long entered = header.getLong(ENTERED_AT);
            if (inCall) spans.add(new RankTrace.Span(entered, end, end - entered, header.getInt(SITE), 1));
        }
        return new RankTrace(clockNanos, header.getLong(STARTED_AT), end, sites, spans);
    }

    static <T> T choose(T[] values, int index) {
        return values[index < 0 || index >= values.length ? 0 : index];
    }

    Call call(int site) throws IOException {
        Call call = calls.get(site);
        if (call != null) return call;
        ByteBuffer entry = entry(SITES, site);
        call = entry == null ? new Call("MPI", Place.UNKNOWN) : call(entry);
        calls.put(site, call);
        return call;
    }

    private Call call(ByteBuffer site) throws IOException {
        return new Call(text(site, 0, 32), place(site, 32));
    }

    private Place place(ByteBuffer entry, int at) throws IOException {
        int number = entry.getInt(at + 8);
        String module = modules.get(number);
        if (module == null) {
            ByteBuffer path = entry(MODULES, number);
            if (path == null) return Place.UNKNOWN;
            module = text(path, 0, MODULES.entryBytes());
            modules.put(number, module);
        }
        return new Place(module, entry.getLong(at), entry.getInt(at + 12));
    }

    static String text(ByteBuffer entry, int at, int room) {
        byte[] bytes = new byte[room];
        entry.get(at, bytes);
        int length = 0;
        while (length < room && bytes[length] != 0) length++;
        return RawText.decode(bytes, 0, length);
    }

    private List<Operation> operations(boolean withAllBegun) throws IOException {
        List<Operation> found = new ArrayList<>();
        for (ByteBuffer entry : entries(BLOCKING)) addOperation(entry, false, found);
        if (withAllBegun || found.isEmpty()) {
            for (ByteBuffer entry : entries(REQUESTS)) addOperation(entry, withAllBegun, found);
        }
        return found;
    }

    private void addOperation(ByteBuffer entry, boolean evenIfNotAwaited, List<Operation> found) throws IOException {
        int flags = entry.getInt(32);
        boolean awaited = entry.getLong(8) == header.getLong(CALLS);
        if ((flags & KIND_MASK) == 0 || (flags & IDLE) != 0 || !(awaited || evenIfNotAwaited)) return;
        found.add(new Operation(
                choose(RankState.Kind.values(), (flags & KIND_MASK) - 1),
                awaited,
                (flags & BUFFERED) != 0,
                call(entry.getInt(36)),
                entry.getInt(40),
                entry.getInt(44),
                entry.getInt(48),
                entry.getInt(52),
                entry.getLong(16)));
    }

    private RankState.Messages messages(RankActivity activity) throws IOException {
        List<RankState.Channel> channels = new ArrayList<>();
        List<ByteBuffer> all = entries(peers);
        for (int peer = 0; peer < all.size(); peer++) {
            ByteBuffer entry = all.get(peer);
            for (int index = 0; index < RankState.CHANNELS; index++) {
                int at = 16 + 48 * index;
                if (entry.getLong(at) != 0)
                    channels.add(new RankState.Channel(
                            peer,
                            index,
                            entry.getInt(at),
                            entry.getInt(at + 4),
                            entry.getLong(at + 8),
                            entry.getLong(at + 16),
                            entry.getLong(at + 24),
                            entry.getLong(at + 32),
                            call(entry.getInt(at) == 0 ? -1 : entry.getInt(at + 40))));
            }
        }
        List<RankState.Communicator> communicators = new ArrayList<>();
        for (ByteBuffer entry : entries(COMMUNICATORS)) {
            if (entry.getInt(0) != RankState.NO_COMMUNICATOR) communicators.add(communicator(entry));
        }
        return new RankState.Messages(header.getInt(DOUBTS) != 0 || activity.isAtWork(), channels, communicators);
    }

    private RankState.Communicator communicator(ByteBuffer entry) throws IOException {
        long count = Integer.toUnsignedLong(entry.getInt(8));
        List<RankState.Collective> recent = new ArrayList<>();
        for (long number = Math.max(0, count - RECENT_COLLECTIVES); number < count; number++) {
            int at = 16 + 8 * (int) (number % RECENT_COLLECTIVES);
            recent.add(new RankState.Collective((int) number, call(entry.getInt(at)), entry.getInt(at + 4)));
        }
        return new RankState.Communicator(entry.getInt(0), entry.getInt(4), (int) count, recent);
    }

    private RankState.Totals totals(long nanosInCall, long nowNanos) throws IOException {
        List<RankState.Sent> sent = new ArrayList<>();
        List<ByteBuffer> all = entries(peers);
        for (int peer = 0; peer < all.size(); peer++) {
            ByteBuffer entry = all.get(peer);
            if (entry.getLong(8) != 0) sent.add(new RankState.Sent(peer, entry.getLong(0), entry.getLong(8)));
        }
        List<RankState.Cost> costs = new ArrayList<>();
        List<ByteBuffer> sites = entries(SITES, header.getInt(SITE_COUNT));
        for (int site = 0; site < sites.size(); site++) {
            ByteBuffer entry = sites.get(site);
            long current = site == header.getInt(SITE) ? nanosInCall : 0;
            long count = entry.getLong(48) + Long.signum(current);
            if (count != 0) costs.add(new RankState.Cost(call(entry), count, entry.getLong(56) + current));
        }
        long endNanos = header.getLong(ENDED_AT) == 0 ? nowNanos : header.getLong(ENDED_AT);
        return new RankState.Totals(
                endNanos - header.getLong(STARTED_AT),
                header.getLong(NANOS_IN_MPI) + nanosInCall,
                header.getLong(COLLECTIVE_BYTES),
                sent,
                costs.stream()
                        .sorted(Comparator.comparingLong(RankState.Cost::nanos).reversed())
                        .limit(MAX_COSTS)
                        .toList());
    }

    private RankState.Stack stack() throws IOException {
        List<RankState.Frame> frames = new ArrayList<>();
        for (ByteBuffer entry : entries(FRAMES, header.getInt(FRAME_COUNT)))
            frames.add(new RankState.Frame(place(entry, 0), text(entry, 16, 48)));
        return new RankState.Stack(frames, header.getInt(FATAL_SIGNAL), header.getInt(STACK_OVERFLOWED) != 0);
    }
}
