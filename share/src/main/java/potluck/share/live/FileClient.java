package potluck.share.live;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;

/**
 * Sends calls without waiting, and hands each reply to whoever made the call. Its monitor guards all of a mount's state.
 * Nothing is sent under that monitor, nor by the thread that reads replies, since a full stream must not stop either.
 */
final class FileClient {
    private static final Duration GATHER = Duration.ofMillis(4);
    private static final int GATHERED_BYTES = 64 << 10;
    private static final int LONGEST_PAUSE_MILLIS = 16;

    private record Gathered(FileCall first, ByteArrayOutputStream bytes) {}

    private final FrameStream frames;
    private final Scheduler scheduler;
    private final ScratchFiles scratch;
    private final Object sending = new Object();
    private final Queue<FileCall> unsent = new ArrayDeque<>();
    private final Queue<Consumer<FileReply>> waiting = new ArrayDeque<>();
    private @Nullable Gathered gathered;
    private boolean ended;
    private long caller;
    private long callerTold;

    FileClient(FrameStream frames, Scheduler scheduler, ScratchFiles scratch) {
        this.scratch = scratch;
        this.frames = frames;
        this.scheduler = scheduler;
    }

    /** The thread of this machine whose request is being handled. */
    void calledBy(long thread) {
        if (thread != 0) caller = thread;
    }

    long millis() {
        return scheduler.millis();
    }

    /** Runs {@code work} under the monitor. When this returns, its calls are sent and their data is no longer needed. */
    void inTurn(Runnable work) throws IOException {
        synchronized (this) {
            work.run();
        }
        flush();
    }

    void after(Duration delay, Runnable work) {
        if (ended) return;
        scheduler.after(delay, () -> {
            synchronized (this) {
                work.run();
            }
            flushQuietly();
        });
    }

    /** Runs {@code question} on another thread, since it may block. {@code then} gets false if that takes too long. */
    void findOut(BooleanSupplier question, Duration limit, Consumer<Boolean> then) {
        AtomicBoolean isAnswered = new AtomicBoolean();
        Consumer<Boolean> once = answer -> {
            if (!isAnswered.getAndSet(true)) then.accept(answer);
        };
        after(limit, () -> once.accept(false));
        scheduler.run(() -> {
            boolean answer = question.getAsBoolean();
            synchronized (this) {
                once.accept(answer);
            }
            flushQuietly();
        });
    }

    /** The reply's data lasts only until {@code then} returns. */
    void send(FileCall call, Consumer<FileReply> then) {
        if (isTooLong(call.target().path()) || isTooLong(call.otherPath())) {
            then.accept(FileReply.failure(Errno.ENAMETOOLONG));
            return;
        }
        boolean hasTwoPaths = !call.otherName().isEmpty();
        boolean isHere = scratch.has(call);
        if (isHere && (!hasTwoPaths || scratch.hasOther(call))) then.accept(scratch.call(call));
        else if (isHere)
            sendOrAdopt(
                    FileCall.of(new FileOperation.Locate(), FileCall.Target.ofPath(call.otherPath(), 0))
                            .named(call.otherName()),
                    call,
                    then);
        else if (hasTwoPaths && scratch.hasOther(call)) then.accept(FileReply.failure(Errno.EXDEV));
        else sendOrAdopt(call, call, then);
    }

    /** If the submitter answers {@code asked} by saying that its path is this node's own, {@code call} is made here. */
    private void sendOrAdopt(FileCall asked, FileCall call, Consumer<FileReply> then) {
        endGathering();
        if (caller != callerTold) {
            callerTold = caller;
            unsent.add(FileCall.of(new FileOperation.Caller(caller), FileCall.Target.ofPath("", 0)));
            waiting.add(reply -> {});
        }
        unsent.add(asked);
        if (asked.target().handle() >= 0) waiting.add(then);
        else
            waiting.add(reply -> {
                boolean isOurs = reply.errno() == Errno.EREMOTE;
                if (isOurs && !(asked.operation() instanceof FileOperation.Look))
                    scratch.adopt(asked.target().path(), asked.name());
                then.accept(isOurs ? scratch.call(call) : reply);
            });
    }

    private static boolean isTooLong(String path) {
        return 3 * path.length() >= FileCall.MAX_PATH_BYTES && RawText.encode(path).length >= FileCall.MAX_PATH_BYTES;
    }

    /** Makes the call anew for as long as a lease is in its way. */
    void sendPastLeases(Supplier<FileCall> call, Consumer<FileReply> then) {
        sendPastLeases(call, then, 0);
    }

    private void sendPastLeases(Supplier<FileCall> call, Consumer<FileReply> then, int tries) {
        send(call.get(), reply -> {
            if (reply.errno() == Errno.EINPROGRESS) after(pause(tries), () -> sendPastLeases(call, then, tries + 1));
            else then.accept(reply);
        });
    }

    static Duration pause(int tries) {
        return Duration.ofMillis(Math.min(1 + tries / 4, LONGEST_PAUSE_MILLIS));
    }

    /**
     * For a write that nobody waits for. A short one waits a moment for those that continue it. Gives false if it was
     * joined to the one before, whose reply then stands for both.
     */
    boolean sendSoon(FileCall write, Consumer<FileReply> then) {
        ByteBuffer data = write.data();
        if (data.remaining() >= GATHERED_BYTES) {
            send(write, then);
            return true;
        }
        Gathered into = gathered;
        boolean isNew = into == null || !continues(into, write);
        if (into == null || isNew) {
            endGathering();
            Gathered begun = new Gathered(write, new ByteArrayOutputStream());
            gathered = into = begun;
            waiting.add(then);
            after(GATHER, () -> {
                if (begun.equals(gathered)) endGathering();
            });
        }
        into.bytes().write(data.array(), data.arrayOffset() + data.position(), data.remaining());
        if (into.bytes().size() >= GATHERED_BYTES) endGathering();
        return isNew;
    }

    private static boolean continues(Gathered before, FileCall write) {
        FileCall first = before.first();
        return first.target().equals(write.target())
                && first.operation() instanceof FileOperation.Write begun
                && write.operation() instanceof FileOperation.Write next
                && begun.flags() == next.flags()
                && ((next.flags() & FileCall.APPENDS) != 0
                        || begun.offset() + before.bytes().size() == next.offset());
    }

    private void endGathering() {
        if (gathered != null)
            unsent.add(gathered.first().with(ByteBuffer.wrap(gathered.bytes().toByteArray())));
        gathered = null;
    }

    private synchronized @Nullable FileCall nextUnsent() {
        return unsent.poll();
    }

    private void flush() throws IOException {
        synchronized (sending) {
            for (FileCall call = nextUnsent(); call != null; call = nextUnsent()) call.writeTo(frames);
        }
    }

    private void flushQuietly() {
        try {
            flush();
        } catch (IOException e) {
            // The reader of replies finds the same.
        }
    }

    /** Ends with an exception when the submitter has gone. */
    void readReplies(LongConsumer onRecall) throws IOException {
        ReusedFrame frame = FileReply.newFrame();
        try {
            while (true) {
                frames.read(frame);
                take(frame, onRecall);
            }
        } catch (BufferUnderflowException | IndexOutOfBoundsException | NoSuchElementException e) {
            throw new IOException("the submitter's reply fits no call", e);
        } finally {
            synchronized (this) {
                ended = true;
            }
        }
    }

    private synchronized void take(ReusedFrame frame, LongConsumer onRecall) {
        int before = unsent.size();
        FileReply reply = FileReply.in(frame);
        if (frame.kind() == FileReply.RECALL) onRecall.accept(reply.result());
        else waiting.remove().accept(reply);
        if (unsent.size() > before) scheduler.run(this::flushQuietly);
    }
}
