package potluck.coordinator.output;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Text;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.DiskSync;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.platform.state.JobDirectories;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;

/**
 * A job's output on disk, in segments of 4 MiB. While the output also goes to a terminal or a file, only the latest
 * {@value #KEPT_SEGMENTS} are kept. Once the log has the only copy of any, all are.
 */
public final class JobLog implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(JobLog.class);
    private static final int SEGMENT_BYTES = 4 << 20;
    private static final int KEPT_SEGMENTS = 4;
    private static final long MOST_BYTES = 4_000_000_000L;
    private static final String PREFIX = "output.";

    private final Path directory;
    private @Nullable OutputStream file;
    private @Nullable FrameStream frames;
    private int segment = -1;
    private int filled = SEGMENT_BYTES;
    private long appended;
    private boolean closed;

    private final long mostBytes;
    private final DiskSync unsynced = new DiskSync();
    private boolean keepsAll;
    private @Nullable String trouble;

    public JobLog(Path directory) {
        this(directory, MOST_BYTES);
    }

    JobLog(Path directory, long mostBytes) {
        this.directory = directory;
        this.mostBytes = mostBytes;
    }

    /** For what is no job, and so has no log. */
    public static JobLog none() {
        JobLog log = new JobLog(Path.of(""));
        log.close();
        return log;
    }

    record Position(int segment, long bytes) {}

    synchronized Position position() {
        return new Position(segment, filled);
    }

    Path markFile() {
        return directory.resolve("mark.json");
    }

    /** What an earlier agent has logged after {@code mark}. */
    List<byte[]> framesAfter(Position mark) throws IOException {
        List<byte[]> payloads = new ArrayList<>();
        for (int later : segments()) {
            if (later >= mark.segment())
                read(
                        directory.resolve(PREFIX + later),
                        later == mark.segment() ? mark.bytes() : 0,
                        frame -> payloads.add(frame.payload()));
        }
        return payloads;
    }

    /** Adds to what an earlier agent has logged, after cutting that back to {@code mark} if there is one. */
    synchronized void goOn(@Nullable Position mark) throws IOException {
        if (closed) return;
        keepsAll = JobDirectories.isMarked(directory);
        List<Integer> segments = segments();
        if (segments.isEmpty()) return;
        segment = mark == null ? segments.get(segments.size() - 1) : mark.segment();
        for (int later : segments) {
            if (later > segment) Files.delete(directory.resolve(PREFIX + later));
        }
        if (segment < 0) return;
        Path last = directory.resolve(PREFIX + segment);
        filled = (int) (mark == null ? read(last, 0, frame -> {}) : mark.bytes());
        FileOutputStream out = new FileOutputStream(last.toFile(), true);
        file = out;
        unsynced.add(last);
        out.getChannel().truncate(filled);
        frames = new FrameStream(InputStream.nullInputStream(), out);
    }

    /** For output that goes nowhere else. Throws {@link FailureException} if it is lost. */
    synchronized void appendOnlyCopy(char kind, byte[] bytes, int offset, int length) {
        if (!keepsAll) JobDirectories.markOnlyCopy(directory);
        keepsAll = true;
        if ((long) segment * SEGMENT_BYTES + filled + length > mostBytes)
            throw loss("the log of a detached job takes at most " + Text.size(mostBytes));
        append(kind, bytes, offset, length);
        if (trouble != null) throw loss(trouble);
    }

    private FailureException loss(String cause) {
        return Failure.cannot(
                        "cannot keep all of the job's output in " + RawPaths.text(directory),
                        cause,
                        "send it to a file with --output")
                .exception();
    }

    /** Returns when the only copy of any output is on the disk. Throws {@link FailureException} if it is lost. */
    synchronized void sync() {
        try {
            if (keepsAll) unsynced.await();
        } catch (IOException e) {
            throw loss(Causes.of(e));
        }
    }

    /** For output that is also somewhere else, so that a full disk costs the log and not the job. */
    synchronized void append(char kind, byte[] bytes, int offset, int length) {
        if (closed) return;
        try {
            if (frames == null || filled >= SEGMENT_BYTES) frames = nextSegment();
            frames.write(kind, bytes, offset, length);
            filled += length + FrameStream.HEADER;
        } catch (IOException e) {
            LOG.warn("cannot log to {}: {}", directory, e.toString());
            trouble = Causes.of(e);
            Quietly.close(file);
            closed = true;
        }
        appended++;
        notifyAll();
    }

    private FrameStream nextSegment() throws IOException {
        Quietly.close(file);
        Home.makePrivate(directory);
        segment++;
        filled = 0;
        if (!keepsAll) Files.deleteIfExists(directory.resolve(PREFIX + (segment - KEPT_SEGMENTS)));
        unsynced.add(directory.resolve(PREFIX + segment));
        file = new FileOutputStream(directory.resolve(PREFIX + segment).toFile());
        return new FrameStream(InputStream.nullInputStream(), file);
    }

    @Override
    public synchronized void close() {
        Quietly.close(file);
        closed = true;
        notifyAll();
    }

    /** Sends the log to {@code out}, and with {@code follow} goes on until it is closed. */
    public void replay(FrameStream out, boolean follow) throws IOException, InterruptedException {
        int reading = 0;
        long position = 0;
        while (true) {
            long seen;
            boolean last;
            synchronized (this) {
                seen = appended;
                last = closed || !follow;
            }
            for (int next : segments()) {
                if (next < reading) continue;
                if (next > reading + 1 || (next > reading && position == 0)) {
                    out.write(
                            LocalSocket.STDERR,
                            "potluck: some output is missing here; of what also went to a terminal or a file, a job's log keeps the latest 12 to 16 MiB\n");
                }
                position = read(
                        directory.resolve(PREFIX + next),
                        next == reading ? position : 0,
                        frame -> out.write(frame.kind(), frame.payload()));
                reading = next;
            }
            if (last) return;
            awaitMoreThan(seen);
        }
    }

    private synchronized void awaitMoreThan(long seen) throws InterruptedException {
        while (appended == seen && !closed) wait();
    }

    private List<Integer> segments() {
        return SystemFiles.list(directory).stream()
                .map(entry -> entry.getFileName().toString())
                .filter(name -> name.matches(PREFIX + "\\d{1,9}"))
                .map(name -> Integer.parseInt(name.substring(PREFIX.length())))
                .sorted()
                .toList();
    }

    private interface FrameTaker {
        void take(Frame frame) throws IOException;
    }

    /** Gives the position after the last whole frame. */
    private static long read(Path segment, long start, FrameTaker taker) throws IOException {
        long position = start;
        try (InputStream in = new BufferedInputStream(Files.newInputStream(segment))) {
            in.skipNBytes(start);
            FrameStream frames = new FrameStream(in, OutputStream.nullOutputStream());
            while (true) {
                Frame frame = frames.read();
                taker.take(frame);
                position += FrameStream.HEADER + frame.payload().length;
            }
        } catch (EOFException | NoSuchFileException | ProtocolException e) {
            return position;
        }
    }
}
