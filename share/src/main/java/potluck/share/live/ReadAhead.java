package potluck.share.live;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;

/** Keeps the link busy while a file is read from start to end. Only for a file that has a {@link FileLease}. */
final class ReadAhead {
    private static final int LEAST_BLOCK = 32 << 10;
    private static final int USUALLY_AHEAD = 1 << 20;
    private static final int MOST_AHEAD = 8 << 20;
    private static final int ROUND_TRIPS_AHEAD = 3;

    private static final class Block {
        final long offset;
        final int size;
        final List<Runnable> waiting = new ArrayList<>();

        @Nullable
        FileReply reply;

        Block(long offset, int size) {
            this.offset = offset;
            this.size = size;
        }
    }

    private final FileClient client;
    private final FileCall.Target file;
    private final Deque<Block> blocks = new ArrayDeque<>();
    private long end;
    private boolean sawLast;
    private long beganAtNanos;
    private long beganAtOffset;

    ReadAhead(FileClient client, FileCall.Target file) {
        this.client = client;
        this.file = file;
    }

    void clear() {
        blocks.clear();
        sawLast = false;
    }

    /** Each read begins where the one before ended. {@code streamed} is how much has been read in that way. */
    void read(long offset, int size, long streamed, Consumer<FileReply> then) {
        while (!blocks.isEmpty() && blocks.getFirst().offset + blocks.getFirst().size <= offset) blocks.removeFirst();
        if (blocks.isEmpty()) {
            end = beganAtOffset = offset;
            beganAtNanos = client.nanos();
        }
        int blockSize = (int) Math.max(LEAST_BLOCK, Math.min(streamed, FileCall.MAX_DATA));
        while (end < offset + size + (sawLast ? 0 : Math.min(2 * streamed, needed(offset)))) fetch(blockSize);
        List<Block> needed =
                blocks.stream().filter(block -> block.offset < offset + size).toList();
        Block last = needed.get(needed.size() - 1);
        Runnable finish = () -> then.accept(join(needed, offset, size));
        if (last.reply != null) finish.run();
        else last.waiting.add(finish);
    }

    /** More would only hold up the mount's other calls. */
    private long needed(long offset) {
        double roundTrips = (client.nanos() - beganAtNanos + 1.0) / client.roundTripNanos();
        return (long) Math.max(
                USUALLY_AHEAD, Math.min(ROUND_TRIPS_AHEAD * (offset - beganAtOffset) / roundTrips, MOST_AHEAD));
    }

    private void fetch(int size) {
        Block block = new Block(end, size);
        blocks.add(block);
        end += size;
        client.send(FileCall.of(new FileOperation.Read(block.offset, size), file), reply -> {
            block.reply = reply.copy();
            if (reply.result() < size) sawLast = true;
            block.waiting.forEach(Runnable::run);
        });
    }

    private static FileReply join(List<Block> blocks, long offset, int size) {
        ByteBuffer whole = ByteBuffer.allocate(blocks.size() == 1 ? 0 : size);
        for (Block block : blocks) {
            FileReply reply = Objects.requireNonNull(block.reply);
            if (reply.failed()) return reply;
            int length = reply.data().remaining();
            int from = (int) Math.min(Math.max(0, offset - block.offset), length);
            ByteBuffer part = reply.data().slice(from, (int) Math.min(offset + size - block.offset, length) - from);
            if (blocks.size() == 1) return new FileReply(part.remaining(), part);
            whole.put(part);
            if (length < block.size) break;
        }
        return new FileReply(whole.position(), whole.flip());
    }
}
