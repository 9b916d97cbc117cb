package potluck.coordinator.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.TerminalStyle;
import potluck.share.serving.Asker;

/** Whoever waits for a job: the {@code run} command, or nobody. After it has gone, what it is sent is dropped. */
public final class Caller {
    private static final int MAX_REPLAY_BYTES = 16 << 20;
    // The command gives up after a minute, but may first have output to print.
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(90);

    private final BlockingQueue<byte[]> arriving = new ArrayBlockingQueue<>(2);
    private final List<byte[]> replay = new ArrayList<>();
    private final CompletableFuture<Integer> commandEnded = new CompletableFuture<>();
    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
    private final Object stdinLock = new Object();
    private final TerminalStyle style;
    private volatile @Nullable FrameStream frames;
    // While output is being gathered to go with a bookmark. Only the holder of the output's lock touches it.
    private @Nullable FrameStream gathered;
    private long replayBytes;
    private int chunksRead;

    public Caller(@Nullable FrameStream frames) {
        this(frames, TerminalStyle.PLAIN);
    }

    public Caller(@Nullable FrameStream frames, TerminalStyle style) {
        this.style = style;
        this.frames = frames;
    }

    public static Caller nobody() {
        return new Caller(null);
    }

    public boolean isThere() {
        return frames != null;
    }

    /** Has {@code alloc} start its command. The result is that command's status, as a shell shows it. */
    public CompletableFuture<Integer> startCommand(byte[] spec) {
        send(LocalSocket.START_COMMAND, spec, 0, spec.length);
        return commandEnded;
    }

    /** Blocks while the command asks on its terminal. One thread at a time may call it. */
    public Asker.Answer ask(String prompt) {
        answers.clear();
        send(LocalSocket.QUESTION, prompt);
        try {
            String answer = isThere() ? answers.poll(ANSWER_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS) : "";
            return answerIn(answer);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Asker.Answer.NONE;
        }
    }

    public static Asker.Answer answerIn(@Nullable String word) {
        return Stream.of(Asker.Answer.values())
                .filter(each -> each.name().equalsIgnoreCase(word))
                .findFirst()
                .orElse(Asker.Answer.NONE);
    }

    public void answered(String answer) {
        answers.add(answer);
    }

    public void commandEnded(int status) {
        commandEnded.complete(status);
    }

    void send(char kind, byte[] bytes, int offset, int length) {
        boolean isOutput = kind == LocalSocket.STDOUT || kind == LocalSocket.STDERR;
        FrameStream current = isOutput && gathered != null ? gathered : frames;
        try {
            if (current != null) current.write(kind, bytes, offset, length);
        } catch (IOException e) {
            leave();
        }
    }

    /** Sends what {@code writing} sends in one frame with a bookmark, so that the command gets both or neither. */
    void sendWithBookmark(Runnable writing, Supplier<byte[]> bookmark) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        FrameStream inner = new FrameStream(InputStream.nullInputStream(), all);
        gathered = inner;
        try {
            writing.run();
            inner.write(LocalSocket.BOOKMARK, bookmark.get());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            gathered = null;
        }
        send(LocalSocket.TOGETHER, all.toByteArray(), 0, all.size());
    }

    public void send(char kind, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        send(kind, bytes, 0, bytes.length);
    }

    TerminalStyle style() {
        return style;
    }

    /** The command has gone, or has been told that it may go. */
    public void leave() {
        frames = null;
        answered("");
        arriving.offer(new byte[0]);
    }

    public void stdinArrived(byte[] chunk) {
        arriving.offer(chunk);
    }

    /**
     * The chunk of input with this number, empty at the end. Input is read only when rank 0 has taken what came
     * before. With {@code keep}, it is kept so that another attempt can have it too.
     */
    public byte[] stdin(int index, boolean keep) throws InterruptedException {
        // An earlier attempt may hold the lock, waiting for more.
        byte[] kept = kept(index);
        if (kept != null) return kept;
        synchronized (stdinLock) {
            kept = kept(index);
            if (kept != null) return kept;
            if (frames == null) return new byte[0];
            send(LocalSocket.WANT_STDIN, "");
            byte[] chunk = arriving.take();
            synchronized (this) {
                replayBytes += chunk.length;
                if (keep && replayBytes <= MAX_REPLAY_BYTES) replay.add(chunk);
                chunksRead++;
            }
            return chunk;
        }
    }

    private synchronized byte @Nullable [] kept(int index) {
        return index < replay.size() ? replay.get(index) : null;
    }

    /** Whether another attempt can be given all the input that has been read. */
    public synchronized boolean canReplayStdin() {
        return chunksRead == replay.size();
    }
}
