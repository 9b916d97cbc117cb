package potluck.node.process;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.ranks.RankChecks;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankTrace;
import potluck.node.process.ObserverMemory.Array;

/** The part of an observer's memory that it has only for {@code --check} and {@code --trace}. */
final class ObserverExtras {
    static final int BYTES = 378_912;

    private static final int HEADER_BYTES = 32;
    private static final int IS_CHECKING = 0;
    private static final int GAPS = 4;
    private static final int TYPE_COUNT = 8;
    private static final int SPAN_COUNT = 12;
    private static final int HAS_READ_INPUT = 16;
    private static final int BEFORE_INPUT = 20;
    private static final int AFTER_INPUT = 24;

    private static final int SOME_MESSAGES = 1;
    private static final int SOME_COLLECTIVES = 2;
    private static final int SOME_REQUESTS = 4;
    private static final int TYPE_NAME_BYTES = 28;

    private final ObserverMemory memory;
    private final ByteBuffer header;
    private final Array types;
    private final Array uses;
    private final Array spans;

    ObserverExtras(ObserverMemory memory, int offset) throws IOException {
        this.memory = memory;
        header = memory.read(offset, HEADER_BYTES);
        types = new Array(offset + HEADER_BYTES, 32, 64);
        uses = new Array(types.end(), 56, 2048);
        spans = new Array(uses.end(), 32, 8192);
    }

    @Nullable
    RankChecks checks(boolean hasOtherThreads) throws IOException {
        if (header.getInt(IS_CHECKING) == 0) return null;
        List<RankChecks.Type> known = memory.entries(types, header.getInt(TYPE_COUNT)).stream()
                .map(entry -> new RankChecks.Type(
                        ObserverMemory.text(entry, 0, TYPE_NAME_BYTES), entry.getInt(TYPE_NAME_BYTES)))
                .toList();
        List<RankChecks.Use> found = new ArrayList<>();
        for (ByteBuffer entry : memory.entries(uses, uses.length())) {
            int kind = entry.getInt(36) - 1;
            int type = entry.getInt(52) - 1;
            if (kind < 0 || kind >= RankState.Kind.values().length) continue;
            found.add(new RankChecks.Use(
                    ObserverMemory.choose(RankState.Kind.values(), kind),
                    memory.call(entry.getInt(40)),
                    entry.getInt(44),
                    entry.getInt(48),
                    type < 0 || type >= known.size() ? null : known.get(type),
                    entry.getLong(0),
                    entry.getLong(8),
                    entry.getLong(16),
                    entry.getInt(24),
                    entry.getInt(32)));
        }
        int gaps = header.getInt(GAPS);
        return new RankChecks(
                found,
                hasOtherThreads,
                (gaps & SOME_MESSAGES) != 0,
                (gaps & SOME_COLLECTIVES) != 0,
                (gaps & SOME_REQUESTS) != 0,
                header.getInt(HAS_READ_INPUT) == 0
                        ? List.of()
                        : List.of(memory.call(header.getInt(BEFORE_INPUT)), memory.call(header.getInt(AFTER_INPUT))));
    }

    List<RankTrace.Span> spans() throws IOException {
        return memory.entries(spans, header.getInt(SPAN_COUNT)).stream()
                .map(entry -> new RankTrace.Span(
                        entry.getLong(0),
                        entry.getLong(8),
                        entry.getLong(16),
                        entry.getInt(24),
                        Integer.toUnsignedLong(entry.getInt(28))))
                .toList();
    }
}
