package potluck.agent.job.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import potluck.core.Text;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.RunOptions;

/**
 * All that a job shows: the ranks' streams, and potluck's own lines on stderr. It goes to the caller and the log. A
 * caller that does not read holds the ranks back. potluck's own lines wait in a queue, so that the job can still be
 * ended, and go out before the ranks' next.
 */
public final class JobOutput {
    private static final String CLEAR_LINE = "\r\033[K";
    private static final int MAX_LIVE_LINE = 79;
    // Only a launcher that talks without end, to a caller that does not read, fills these.
    private static final int MAX_WAITING_LINES = 10_000;

    private final RunOptions options;
    private final boolean terminal;
    private final Caller caller;
    private final JobLog log;
    private final Scheduler scheduler;
    private final BlockingQueue<Runnable> waiting = new LinkedBlockingQueue<>();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean flushAsked = new AtomicBoolean();
    private final AtomicReference<String> progress = new AtomicReference<>("");
    // For stdout and stderr: the rank whose line is unfinished, or -1.
    private final int[] unfinished = {-1, -1};
    private volatile boolean progressAsked;
    private boolean progressShown;

    public JobOutput(Scheduler scheduler, RunOptions options, boolean terminal, Caller caller, JobLog log) {
        this.scheduler = scheduler;
        this.options = options;
        this.terminal = terminal;
        this.caller = caller;
        this.log = log;
    }

    public JobLog log() {
        return log;
    }

    /** Blocks while the caller does not read. */
    public synchronized void fromRank(int rank, boolean stderr, byte[] bytes, int offset, int length) {
        if (length == 0) return;
        flush();
        int stream = stderr ? 1 : 0;
        char kind = stderr ? LocalSocket.STDERR : LocalSocket.STDOUT;
        if (options.label) {
            byte[] labelled = label(rank, unfinished[stream], bytes, offset, length);
            emit(kind, labelled, 0, labelled.length);
        } else {
            emit(kind, bytes, offset, length);
        }
        unfinished[stream] = bytes[offset + length - 1] == '\n' ? -1 : rank;
    }

    private static byte[] label(int rank, int unfinishedRank, byte[] bytes, int offset, int length) {
        byte[] prefix = ("[" + rank + "] ").getBytes(UTF_8);
        ByteArrayOutputStream out = new ByteArrayOutputStream(length + 64);
        if (unfinishedRank >= 0 && unfinishedRank != rank) out.write('\n');
        int start = offset;
        for (int i = offset; i < offset + length; i++) {
            if (bytes[i] != '\n' && i < offset + length - 1) continue;
            if (start > offset || unfinishedRank != rank) out.writeBytes(prefix);
            out.write(bytes, start, i + 1 - start);
            start = i + 1;
        }
        return out.toByteArray();
    }

    /** Shown even with {@code --quiet}. */
    public void warn(String line) {
        say("potluck: " + Text.printable(line) + "\n");
    }

    /** For what another attempt would only repeat. */
    public void warnOnce(String line) {
        if (warned.add(line)) warn(line);
    }

    public void inform(String line) {
        if (!options.quiet) warn(line);
    }

    public void detail(String line) {
        if (options.verbose) warn(line);
    }

    /** What a launcher printed, in which a peer may have had a say. */
    public void fromLauncher(String words) {
        if (waiting.size() >= MAX_WAITING_LINES) return;
        say(Arrays.stream(words.split("\n", -1))
                .map(line -> Text.printable(line.replace('\t', ' ')))
                .collect(Collectors.joining("\n")));
    }

    public void say(String text) {
        if (text.isEmpty()) return;
        soon(() -> {
            byte[] bytes = ((unfinished[1] >= 0 ? "\n" : "") + text).getBytes(UTF_8);
            unfinished[1] = -1;
            emit(LocalSocket.STDERR, bytes, 0, bytes.length);
        });
    }

    /** One line that changes on a terminal; elsewhere, a plain line for each change. */
    public void progress(String line) {
        if (options.quiet || line.equals(progress.getAndSet(line))) return;
        // Only a line that has not wrapped can be wiped, so a long one stays.
        if (!terminal || line.length() + "potluck: ".length() > MAX_LIVE_LINE) warn(line);
        else liveProgress(line);
    }

    /** For what changes too often for anything but a terminal. */
    public void liveProgress(String line) {
        if (options.quiet || !terminal || waiting.size() >= MAX_WAITING_LINES) return;
        progressAsked = true;
        soon(() -> {
            caller.send(LocalSocket.STDERR, CLEAR_LINE + "potluck: " + Text.printable(line));
            progressShown = true;
        });
    }

    /** Stands in for {@link #liveProgress} where there is no terminal. */
    public void plainProgress(String line) {
        if (!terminal) inform(line);
    }

    public void clearProgress() {
        if (progressAsked) soon(this::wipe);
    }

    private void soon(Runnable writing) {
        waiting.add(writing);
        if (!flushAsked.getAndSet(true)) scheduler.run(this::flush);
    }

    /** Blocks until potluck's own lines are sent. */
    public synchronized void flush() {
        flushAsked.set(false);
        for (Runnable writing = waiting.poll(); writing != null; writing = waiting.poll()) writing.run();
    }

    /** As {@link #flush}, and ends the log. */
    public void close() {
        flush();
        log.close();
    }

    private void wipe() {
        if (progressShown) caller.send(LocalSocket.STDERR, CLEAR_LINE);
        progressShown = false;
    }

    private void emit(char kind, byte[] bytes, int offset, int length) {
        wipe();
        log.append(kind, bytes, offset, length);
        caller.send(kind, bytes, offset, length);
    }
}
