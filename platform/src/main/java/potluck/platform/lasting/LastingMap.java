package potluck.platform.lasting;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.Json;
import potluck.platform.Quietly;

/**
 * Notes for the next agent, in a mapped file. Writing one costs no system call, and whenever this agent is killed, the next finds just
 * those that were committed. They do not outlast a power cut. Any thread may call it.
 *
 * <p>The file begins with where the committed records begin and end. A record is the lengths of a key and of its value, and then
 * those. A later one replaces an earlier one, and a negative length removes it.
 */
public final class LastingMap implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(LastingMap.class);
    private static final int HEADER = Long.BYTES;
    private static final int LENGTHS = 2 * Integer.BYTES;
    private static final int FIRST_BYTES = 8 << 10;
    private static final int TOLERATED_WASTE = 64 << 10;
    private static final long SPOILT = -1;
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private record Extent(int start, int length) {}

    private final @Nullable RandomAccessFile file;
    private final long offset;
    private final Map<String, Extent> records = new LinkedHashMap<>();
    // Null if nothing is noted any more.
    private @Nullable ByteBuffer memory;
    private int start = HEADER;
    private int end = HEADER;
    private int liveBytes;

    private LastingMap(@Nullable RandomAccessFile file, long offset) {
        this.file = file;
        this.offset = offset;
    }

    /** For what ends with this agent. It forgets all that it is told. */
    public static LastingMap none() {
        return new LastingMap(null, 0);
    }

    /** The part of {@code file} from {@code offset} on. It fails if an earlier agent could not note all there. */
    public static LastingMap in(Path file, long offset) throws IOException {
        RandomAccessFile opened = new RandomAccessFile(file.toFile(), "rw");
        LastingMap map = new LastingMap(opened, offset);
        try {
            map.load(opened);
        } catch (IOException e) {
            map.close();
            throw e;
        }
        return map;
    }

    private synchronized void load(RandomAccessFile opened) throws IOException {
        ByteBuffer all = map(opened, Math.max(FIRST_BYTES, opened.length() - offset));
        long header = all.getLong(0);
        if (header == SPOILT) throw new IOException("an earlier agent had no room for its notes");
        if (header == 0) return;
        start = (int) (header >> 32);
        for (end = start; end < (int) header; ) {
            char[] key = new char[all.getInt(end)];
            int valueLength = all.getInt(end + Integer.BYTES);
            all.position(end + LENGTHS).asCharBuffer().get(key);
            note(new String(key), valueLength);
        }
    }

    /** The new part is written first, since a full disk would otherwise show as a signal. */
    private ByteBuffer map(RandomAccessFile opened, long bytes) throws IOException {
        if (bytes > Integer.MAX_VALUE) throw new IOException("the notes take too much room");
        byte[] zeroes = new byte[FIRST_BYTES];
        opened.seek(Math.max(offset, opened.length()));
        while (opened.getFilePointer() < offset + bytes) opened.write(zeroes);
        memory = opened.getChannel().map(FileChannel.MapMode.READ_WRITE, offset, bytes);
        return memory;
    }

    private @Nullable ByteBuffer withRoom(int bytes) {
        if (memory == null || file == null || memory.capacity() - end >= bytes) return memory;
        try {
            return map(file, Math.max(2L * memory.capacity(), (long) end + bytes));
        } catch (IOException e) {
            LOG.warn("a job will not outlive this agent, which cannot write its notes: {}", e.toString());
            memory.putLong(0, SPOILT);
            memory = null;
            return null;
        }
    }

    /** For the record at the end. */
    private void note(String key, int valueLength) {
        int length = LENGTHS + Character.BYTES * key.length() + Math.max(0, valueLength);
        Extent before = valueLength < 0 ? records.remove(key) : records.put(key, new Extent(end, length));
        liveBytes += (valueLength < 0 ? 0 : length) - (before == null ? 0 : before.length());
        end += length;
    }

    private void append(String key, int valueLength, ByteBuffer head, ByteBuffer rest) {
        ByteBuffer all = withRoom(LENGTHS + Character.BYTES * key.length() + Math.max(0, valueLength));
        if (all == null) return;
        all.position(end).putInt(key.length()).putInt(valueLength);
        for (int i = 0; i < key.length(); i++) all.putChar(key.charAt(i));
        int at = all.position();
        all.put(at, head, head.position(), head.remaining());
        all.put(at + head.remaining(), rest, rest.position(), rest.remaining());
        note(key, valueLength);
    }

    /** The value is what remains of both. */
    public synchronized void put(String key, ByteBuffer head, ByteBuffer rest) {
        append(key, head.remaining() + rest.remaining(), head, rest);
    }

    public void put(String key, ByteBuffer value) {
        put(key, value, NOTHING);
    }

    public void put(String key, long... numbers) {
        put(key, numbers(numbers));
    }

    public static ByteBuffer numbers(long... numbers) {
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * numbers.length);
        for (long number : numbers) bytes.putLong(number);
        return bytes.flip();
    }

    public synchronized void putJson(String key, Object value) {
        if (memory != null) put(key, ByteBuffer.wrap(Json.write(value)));
    }

    public synchronized void remove(String key) {
        if (records.containsKey(key)) append(key, -1, NOTHING, NOTHING);
    }

    /** The next agent finds all the changes before this, or none of those since the last commit. */
    public synchronized void commit() {
        if (memory == null) return;
        if (end - start > 2L * liveBytes + TOLERATED_WASTE) compact();
        VarHandle.releaseFence();
        if (memory != null) memory.putLong(0, (long) start << 32 | end);
        VarHandle.fullFence();
    }

    /** Into a part that holds nothing of what is committed. */
    private void compact() {
        boolean fitsInFront = HEADER + liveBytes <= start;
        ByteBuffer all = withRoom(fitsInFront ? 0 : liveBytes);
        if (all == null) return;
        start = end = fitsInFront ? HEADER : end;
        for (Map.Entry<String, Extent> each : records.entrySet()) {
            Extent old = each.getValue();
            all.put(end, all, old.start(), old.length());
            each.setValue(new Extent(end, old.length()));
            end += old.length();
        }
    }

    /** A copy of the value. */
    public synchronized @Nullable ByteBuffer get(String key) {
        Extent record = records.get(key);
        if (record == null || memory == null) return null;
        byte[] value = new byte[memory.getInt(record.start() + Integer.BYTES)];
        memory.get(record.start() + record.length() - value.length, value);
        return ByteBuffer.wrap(value);
    }

    /** Copies of the values whose keys begin so, by the rest of their keys, and in the order in which those were first put. */
    public synchronized Map<String, ByteBuffer> all(String prefix) {
        Map<String, ByteBuffer> found = new LinkedHashMap<>();
        for (String key : records.keySet()) {
            ByteBuffer value = key.startsWith(prefix) ? get(key) : null;
            if (value != null) found.put(key.substring(prefix.length()), value);
        }
        return found;
    }

    /** The same for what {@link #putJson} has put. */
    public <T> Map<String, T> allJson(String prefix, Class<T> type) {
        Map<String, T> found = new LinkedHashMap<>();
        all(prefix).forEach((key, value) -> {
            byte[] json = new byte[value.remaining()];
            value.get(json);
            try {
                found.put(key, Json.read(json, type));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        return found;
    }

    /** Gives their room back at once, which a mapping would hold until it is collected. Nobody may read them afterwards. */
    public synchronized void erase() {
        if (file != null && memory != null) Quietly.close(() -> file.setLength(offset));
        close();
    }

    /** What is committed stays, and nothing more is noted. */
    @Override
    public synchronized void close() {
        memory = null;
        records.clear();
        Quietly.close(file);
    }
}
