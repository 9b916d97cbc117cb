package potluck.share.live;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.platform.lasting.LastingMap;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.share.fuse.FuseAnswer;

/**
 * Sends calls without waiting, and hands each reply to whoever made the call. Its monitor guards all of a mount's state.
 * Nothing is sent under that monitor, nor by the thread that reads replies, since a full stream must not stop either.
 */
final class FileClient {
    private static final Duration GATHER = Duration.ofMillis(4);
    private static final int GATHERED_BYTES = 64 << 10;
    private static final int LONGEST_PAUSE_MILLIS = 16;
    private static final String LAST_SERIAL = "#";

    private record Unsent(FileCall call, Consumer<FileReply> then) {}

    private record Waiting(Consumer<FileReply> then, long sentAtNanos) {}

    /** Writes that follow each other, and travel as one call with the serial of the last. */
    private static final class Gathered {
        final FileCall first;
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        final Queue<Consumer<FileReply>> each = new ArrayDeque<>();
        long serial;

        Gathered(FileCall first) {
            this.first = first;
        }

        boolean isContinuedBy(FileCall write) {
            return first.target().equals(write.target())
                    && first.operation() instanceof FileOperation.Write begun
                    && write.operation() instanceof FileOperation.Write next
                    && begun.flags() == next.flags()
                    && ((next.flags() & FileCall.APPENDS) != 0 || begun.offset() + bytes.size() == next.offset());
        }
    }

    private final FrameStream frames;
    private final Scheduler scheduler;
    private final ScratchFiles scratch;
    private final LastingMap notes;
    private final Object sending = new Object();
    private final Deque<Unsent> unsent = new ArrayDeque<>();
    private final Queue<Waiting> waiting = new ArrayDeque<>();
    private final Map<Long, CompletableFuture<Integer>> syncs = new HashMap<>();
    private @Nullable Gathered gathered;
    private boolean ended;
    private long caller;
    private long callerTold;
    private long lastSerial;
    private long lastTicket;
    private long tellingCalls;
    private long roundTripNanos = Long.MAX_VALUE;

    FileClient(FrameStream frames, Scheduler scheduler, ScratchFiles scratch, LastingMap notes) {
        this.scratch = scratch;
        this.frames = frames;
        this.scheduler = scheduler;
        this.notes = notes;
        ByteBuffer earlier = notes.get(LAST_SERIAL);
        lastSerial = earlier == null ? 0 : earlier.getLong();
    }

    /** The thread of this machine whose request is being handled. */
    void calledBy(long thread) {
        if (thread != 0) caller = thread;
    }

    long millis() {
        return scheduler.millis();
    }

    long nanos() {
        return scheduler.nanos();
    }

    /** The shortest so far, or 0 before the first. */
    long roundTripNanos() {
        return roundTripNanos == Long.MAX_VALUE ? 0 : roundTripNanos;
    }

    /** How many calls have changed a file, or could have told a rank of another's change. */
    long tellingCalls() {
        return tellingCalls;
    }

    /** Runs {@code work} under the monitor. When this returns, its calls are sent and their data is no longer needed. */
    void inTurn(Runnable work) throws IOException {
        synchronized (this) {
            work.run();
        }
        flush();
    }

    private void inTurnQuietly(Runnable work) {
        try {
            inTurn(work);
        } catch (IOException e) {
            // The reader of replies finds the same.
        }
    }

    void after(Duration delay, Runnable work) {
        if (!ended) scheduler.after(delay, () -> inTurnQuietly(work));
    }

    /** Runs {@code question} on another thread, since it may block. {@code then} gets {@code otherwise} if that takes too long. */
    <T> void findOut(Supplier<T> question, Duration limit, T otherwise, Consumer<T> then) {
        AtomicBoolean isAnswered = new AtomicBoolean();
        Consumer<T> once = answer -> {
            if (!isAnswered.getAndSet(true)) then.accept(answer);
        };
        Scheduler.Timer timer = scheduler.after(limit, () -> inTurnQuietly(() -> once.accept(otherwise)));
        scheduler.run(() -> {
            T answer = question.get();
            inTurnQuietly(() -> once.accept(answer));
            timer.cancel();
        });
    }

    long nextSerial() {
        notes.put(LAST_SERIAL, ++lastSerial);
        return lastSerial;
    }

    /** For a call that must not be made twice, if an agent ends before {@code answer} is given. */
    void change(FileCall call, FuseAnswer answer, Consumer<FileReply> then) {
        send(call.numbered(answer.serial(this::nextSerial)), then);
    }

    /** The same, made anew for as long as a lease is in its way. */
    void changePastLeases(Supplier<FileCall> call, FuseAnswer answer, Consumer<FileReply> then) {
        sendPastLeases(() -> call.get().numbered(answer.serial(this::nextSerial)), then);
    }

    /** The reply's data lasts only until {@code then} returns. */
    void send(FileCall call, Consumer<FileReply> then) {
        tellingCalls++;
        sendAside(call, then);
    }

    /** For a call that is not among the {@link #tellingCalls}. */
    void sendAside(FileCall call, Consumer<FileReply> then) {
        if (isTooLong(call.target().path()) || isTooLong(call.otherPath())) {
            then.accept(FileReply.failure(Errno.ENAMETOOLONG));
            return;
        }
        boolean hasTwoPaths = !call.otherName().isEmpty();
        boolean isHere = scratch.has(call);
        if (isHere && (!hasTwoPaths || scratch.hasOther(call))) then.accept(callHere(call));
        else if (isHere)
            sendOrAdopt(
                    FileCall.of(new FileOperation.Locate(), FileCall.Target.ofPath(call.otherPath(), 0))
                            .named(call.otherName()),
                    call,
                    then);
        else if (hasTwoPaths && scratch.hasOther(call)) then.accept(FileReply.failure(Errno.EXDEV));
        else sendOrAdopt(call, call, then);
    }

    private FileReply callHere(FileCall call) {
        notes.commit();
        return scratch.call(call);
    }

    /** If the submitter answers {@code asked} by saying that its path is this node's own, {@code call} is made here. */
    private void sendOrAdopt(FileCall asked, FileCall call, Consumer<FileReply> then) {
        endGathering();
        if (caller != callerTold) {
            callerTold = caller;
            unsent.add(new Unsent(
                    FileCall.of(new FileOperation.Caller(caller), FileCall.Target.ofPath("", 0)), reply -> {}));
        }
        if (asked.target().handle() >= 0) unsent.add(new Unsent(asked, then));
        else
            unsent.add(new Unsent(asked, reply -> {
                boolean isOurs = reply.errno() == Errno.EREMOTE;
                boolean onlyLooks = asked.operation() instanceof FileOperation.Look
                        || asked.operation() instanceof FileOperation.Open;
                if (isOurs && !onlyLooks) scratch.adopt(asked.target().path(), asked.name());
                then.accept(isOurs ? callHere(call) : reply);
            }));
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

    /** {@code then} gets the errno, after the replies to all earlier calls. Later ones do not wait for it. */
    void sync(FileCall.Target target, boolean dataOnly, IntConsumer then) {
        FileCall call = FileCall.of(new FileOperation.Sync(dataOnly, ++lastTicket), target);
        // Scratch does not outlast its machine.
        if (scratch.has(call)) {
            then.accept(0);
            return;
        }
        long ticket = lastTicket;
        // Either the reply or the notice may come first.
        CompletableFuture<Integer> done = new CompletableFuture<>();
        syncs.put(ticket, done);
        send(call, reply -> {
            if (reply.failed()) synced(ticket, reply.errno());
            var unused = done.thenAccept(then::accept);
        });
    }

    /** For a write that nobody waits for. A short one waits a moment for those that continue it. */
    void sendSoon(FileCall write, Consumer<FileReply> then) {
        ByteBuffer data = write.data();
        if (data.remaining() >= GATHERED_BYTES) {
            send(write, then);
            return;
        }
        tellingCalls++;
        Gathered into = gathered;
        if (into == null || !into.isContinuedBy(write)) {
            endGathering();
            Gathered begun = new Gathered(write);
            gathered = into = begun;
            after(GATHER, () -> {
                if (begun.equals(gathered)) endGathering();
            });
        }
        into.bytes.write(data.array(), data.arrayOffset() + data.position(), data.remaining());
        into.each.add(then);
        into.serial = write.serial();
        if (into.bytes.size() >= GATHERED_BYTES) endGathering();
    }

    private void endGathering() {
        Gathered whole = gathered;
        gathered = null;
        if (whole == null) return;
        unsent.add(new Unsent(
                whole.first.with(ByteBuffer.wrap(whole.bytes.toByteArray())).numbered(whole.serial),
                reply -> whole.each.forEach(then -> then.accept(reply))));
    }

    /**
     * Call this when all that an earlier agent left has been sent again, in the same turn. The submitter knows only how far it has come, so
     * it must get the numbered calls in their order.
     */
    void resume(List<Long> handles) {
        List<Unsent> repeated = unsent.stream()
                .sorted(Comparator.comparingLong(each ->
                        each.call().serial() == 0 ? Long.MAX_VALUE : each.call().serial()))
                .toList();
        long[] remote = handles.stream()
                .filter(handle -> !ScratchFiles.has(handle))
                .mapToLong(handle -> handle)
                .toArray();
        LongStream serials = repeated.stream().mapToLong(each -> each.call().serial());
        unsent.clear();
        unsent.add(new Unsent(
                FileCall.of(new FileOperation.KeepOnly(remote.length), FileCall.Target.ofPath("", 0))
                        .with(LastingMap.numbers(LongStream.concat(LongStream.of(remote), serials)
                                .toArray())),
                reply -> {}));
        unsent.addAll(repeated);
    }

    private synchronized @Nullable FileCall nextUnsent() {
        Unsent next = unsent.poll();
        if (next == null) return null;
        notes.commit();
        waiting.add(new Waiting(next.then(), nanos()));
        return next.call();
    }

    private void flush() throws IOException {
        synchronized (sending) {
            for (FileCall call = nextUnsent(); call != null; call = nextUnsent()) call.writeTo(frames);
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
        else if (frame.kind() == FileReply.SYNCED)
            synced(reply.result(), FileReply.of(reply.data().getLong()).errno());
        else {
            Waiting call = waiting.remove();
            roundTripNanos = Math.min(roundTripNanos, nanos() - call.sentAtNanos());
            call.then().accept(reply);
        }
        if (unsent.size() > before) scheduler.run(() -> inTurnQuietly(() -> {}));
    }

    private void synced(long ticket, int errno) {
        CompletableFuture<Integer> sync = syncs.remove(ticket);
        if (sync != null) sync.complete(errno);
    }
}
