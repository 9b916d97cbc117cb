package potluck.agent.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.stream.Collectors;
import potluck.core.Text;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.RunOptions;

/** All that a job shows: the ranks' streams, and potluck's own lines on stderr. It goes to the caller and the log. */
final class JobOutput {
    private static final String CLEAR_LINE = "\r\033[K";
    private static final int MAX_LIVE_LINE = 79;

    private final RunOptions options;
    private final boolean terminal;
    private final Caller caller;
    private final JobLog log;

    // For stdout and stderr: the rank whose line is unfinished, or -1.
    private final int[] unfinished = {-1, -1};
    private String progress = "";
    private boolean progressShown;

    JobOutput(RunOptions options, boolean terminal, Caller caller, JobLog log) {
        this.options = options;
        this.terminal = terminal;
        this.caller = caller;
        this.log = log;
    }

    /** Blocks while the caller does not read, which in the end holds the rank back. */
    synchronized void fromRank(int rank, boolean stderr, byte[] bytes, int offset, int length) {
        if (length == 0) return;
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
    void warn(String line) {
        say("potluck: " + Text.printable(line) + "\n");
    }

    void inform(String line) {
        if (!options.quiet) warn(line);
    }

    void detail(String line) {
        if (options.verbose) warn(line);
    }

    /** What a launcher printed, in which a peer may have had a say. */
    void fromLauncher(String words) {
        if (words.isEmpty()) return;
        say(Arrays.stream(words.split("\n", -1))
                .map(line -> Text.printable(line.replace('\t', ' ')))
                .collect(Collectors.joining("\n")));
    }

    synchronized void say(String text) {
        byte[] bytes = ((unfinished[1] >= 0 ? "\n" : "") + text).getBytes(UTF_8);
        unfinished[1] = -1;
        emit(LocalSocket.STDERR, bytes, 0, bytes.length);
    }

    /** One line that changes on a terminal; elsewhere, a plain line for each change. */
    synchronized void progress(String line) {
        if (options.quiet || line.equals(progress)) return;
        progress = line;
        if (!terminal) {
            warn(line);
        } else {
            // Only a line that has not wrapped can be wiped, so a long one stays.
            if (line.length() + "potluck: ".length() > MAX_LIVE_LINE) warn(line);
            else liveProgress(line);
        }
    }

    /** For what changes too often for anything but a terminal. */
    synchronized void liveProgress(String line) {
        if (options.quiet || !terminal) return;
        caller.send(LocalSocket.STDERR, CLEAR_LINE + "potluck: " + Text.printable(line));
        progressShown = true;
    }

    synchronized void clearProgress() {
        if (progressShown) caller.send(LocalSocket.STDERR, CLEAR_LINE);
        progressShown = false;
    }

    private void emit(char kind, byte[] bytes, int offset, int length) {
        clearProgress();
        log.append(kind, bytes, offset, length);
        caller.send(kind, bytes, offset, length);
    }
}
