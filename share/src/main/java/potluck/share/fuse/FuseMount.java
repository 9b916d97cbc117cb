package potluck.share.fuse;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.platform.lasting.Descriptor;
import potluck.platform.lasting.LastingMap;
import potluck.platform.lasting.LastingProcess;
import potluck.protocol.files.FileCall;

/**
 * The kernel's end of one mount. The kernel gives each request only once, so it is read straight into the memory of the process that holds
 * the mount. It stays among the notes there until it has been answered, and the next agent finds whatever this one has left undone.
 */
public final class FuseMount implements Closeable {
    static final int REQUEST_HEADER = 40;

    private static final int ANSWER_HEADER = 16;
    private static final int MESSAGE_BYTES = FileCall.MAX_DATA + (64 << 10);
    // A longer answer only tells something, so its request can be carried out again.
    private static final int LONGEST_NOTED_ANSWER = 256;
    private static final char FORGET_UNUSED = 'u';
    private static final char DROP_PAGES = 'd';
    // A request, or the answer that is about to take its place; and the number that the file system has given it.
    private static final String PENDING = "q";
    private static final String SERIAL = "s";

    private final LastingProcess holder;
    private final Descriptor device;
    private final LastingMap notes;
    // Its first number is the length of the request in it, and 0 once that is dealt with or noted.
    private final ByteBuffer slot;
    private final ByteBuffer answer;
    private ByteBuffer request = ByteBuffer.allocate(0);
    private long inSlot;

    /** Closes {@code holder} if it fails. */
    public FuseMount(LastingProcess holder) throws IOException {
        this.holder = holder;
        try (RandomAccessFile memory = new RandomAccessFile(holder.memory().toFile(), "rw")) {
            device = holder.descriptors().get(0);
            notes = LastingMap.in(holder.memory(), 2L * MESSAGE_BYTES);
            ByteBuffer both = memory.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 2L * MESSAGE_BYTES);
            slot = both.slice(0, MESSAGE_BYTES).order(ByteOrder.nativeOrder());
            answer = both.slice(MESSAGE_BYTES, MESSAGE_BYTES).order(ByteOrder.nativeOrder());
        } catch (IOException e) {
            holder.close();
            throw e;
        }
    }

    public LastingProcess holder() {
        return holder;
    }

    /** The file system keeps its own state there too. All that it has noted is committed before each answer. */
    public LastingMap notes() {
        return notes;
    }

    /** Sends the answers that an earlier agent had ready, and gives the requests for which it had none. */
    synchronized List<ByteBuffer> takeUp() throws IOException {
        int length = slot.getInt(0);
        if (length >= REQUEST_HEADER && notes.get(PENDING + slot.getLong(8)) == null)
            notes.put(PENDING + slot.getLong(8), slot.slice(0, length));
        notes.commit();
        slot.putInt(0, 0);
        List<ByteBuffer> left = new ArrayList<>();
        for (ByteBuffer message : notes.all(PENDING).values()) {
            // Where a request has its kind, an answer has minus its errno.
            if (message.order(ByteOrder.nativeOrder()).getInt(4) > 0) left.add(message);
            else write(message.getLong(8), answer.clear().put(message).flip());
        }
        return left;
    }

    /** Waits for the next request, which lasts until the one after. */
    ByteBuffer read() throws IOException {
        device.read(slot);
        if (request.capacity() < slot.limit())
            request = ByteBuffer.allocate(Math.min(2 * slot.limit(), MESSAGE_BYTES))
                    .order(ByteOrder.nativeOrder());
        synchronized (this) {
            inSlot = slot.getLong(8);
        }
        return request.clear().put(slot).flip();
    }

    /** Call this before the next {@link #read}, and before anything is sent for the request. */
    synchronized void vacateSlot(boolean awaitsAnswer) {
        if (inSlot == 0) return;
        if (awaitsAnswer) notes.put(PENDING + inSlot, slot.slice(0, slot.limit()));
        notes.commit();
        slot.putInt(0, 0);
        inSlot = 0;
    }

    /** For a request that is never answered, and that an earlier agent has left. */
    void settle(long unique) {
        notes.remove(PENDING + unique);
        notes.remove(SERIAL + unique);
    }

    void noteSerial(long unique, long serial) {
        notes.put(SERIAL + unique, serial);
    }

    long serialOf(long unique) {
        @Nullable ByteBuffer noted = notes.get(SERIAL + unique);
        return noted == null ? 0 : noted.getLong();
    }

    /** False if this agent has let go of the mount. */
    synchronized boolean send(long unique, int errno, ByteBuffer body) {
        answer.clear().putInt(ANSWER_HEADER + body.remaining()).putInt(-errno).putLong(unique);
        answer.put(body.duplicate()).flip();
        if (answer.limit() <= LONGEST_NOTED_ANSWER) {
            notes.put(PENDING + unique, answer);
            if (unique == inSlot) vacateSlot(false);
        }
        notes.commit();
        try {
            write(unique, answer);
            return true;
        } catch (ClosedChannelException e) {
            return false;
        }
    }

    /** The kernel refuses an answer to a request that was taken back, and itself fails one whose answer is unsound. */
    private void write(long unique, ByteBuffer message) throws ClosedChannelException {
        device.write(message);
        settle(unique);
    }

    /** Has the kernel drop the names that nobody is using. */
    void forgetUnused() throws IOException {
        holder.order(FORGET_UNUSED, 0);
    }

    /** Returns when the kernel has written back and forgotten the pages of that file. It makes requests meanwhile. One thread at a time. */
    void dropPages(long node) throws IOException {
        holder.order(DROP_PAGES, node);
        holder.awaitAnswer(node);
    }

    /** Nothing more is read or answered here, and calls into the mount wait. */
    public void pause() {
        device.close();
    }

    /** For a later {@link FuseMount} to go on with. Call it when the mount is paused, and its server has returned. */
    public void leave() {
        notes.close();
        holder.leave();
    }

    /** Every call into the mount then fails. */
    @Override
    public void close() {
        holder.close();
        notes.erase();
    }
}
