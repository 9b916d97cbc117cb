package potluck.agent.job.output;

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
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.reservation.Attempt;
import potluck.platform.Quietly;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;

/** A job's output on disk: the latest {@value #KEPT_SEGMENTS} segments, of 4 MiB each. */
public final class JobLog implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(JobLog.class);
    private static final int SEGMENT_BYTES = 4 << 20;
    private static final int KEPT_SEGMENTS = 4;
    private static final String PREFIX = "output.";

    private final Path directory;
    private @Nullable OutputStream file;
    private @Nullable FrameStream frames;
    private int segment = -1;
    private int filled = SEGMENT_BYTES;
    private long appended;
    private boolean closed;

    public JobLog(Path directory) {
        this.directory = directory;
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

    public boolean hasMarkOf(Attempt attempt) {
        return OutputMarks.read(this, attempt).isPresent();
    }

    /** Adds to what an earlier agent has logged, after cutting that back to {@code mark} if there is one. */
    synchronized void goOn(@Nullable Position mark) throws IOException {
        List<Integer> segments = segments();
        if (segments.isEmpty()) return;
        segment = mark == null ? segments.get(segments.size() - 1) : mark.segment();
        for (int later : segments) {
            if (later > segment) Files.delete(directory.resolve(PREFIX + later));
        }
        if (segment < 0) return;
        Path last = directory.resolve(PREFIX + segment);
        filled = (int)
                (mark == null
                        ? copy(last, 0, new FrameStream(InputStream.nullInputStream(), OutputStream.nullOutputStream()))
                        : mark.bytes());
        FileOutputStream out = new FileOutputStream(last.toFile(), true);
        file = out;
        out.getChannel().truncate(filled);
        frames = new FrameStream(InputStream.nullInputStream(), out);
    }

    /** A full disk costs the log, never the job. */
    synchronized void append(char kind, byte[] bytes, int offset, int length) {
        if (closed) return;
        try {
            if (frames == null || filled >= SEGMENT_BYTES) frames = nextSegment();
            frames.write(kind, bytes, offset, length);
            filled += length + FrameStream.HEADER;
        } catch (IOException e) {
            LOG.warn("cannot log to {}: {}", directory, e.toString());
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
        Files.deleteIfExists(directory.resolve(PREFIX + (segment - KEPT_SEGMENTS)));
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
                            "potluck: some output is missing here; a job's log keeps its latest 12 to 16 MiB\n");
                }
                position = copy(directory.resolve(PREFIX + next), next == reading ? position : 0, out);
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

    /** Gives the position after the last whole frame. */
    private static long copy(Path segment, long start, FrameStream out) throws IOException {
        long position = start;
        try (InputStream in = new BufferedInputStream(Files.newInputStream(segment))) {
            in.skipNBytes(start);
            FrameStream frames = new FrameStream(in, OutputStream.nullOutputStream());
            while (true) {
                Frame frame = frames.read();
                out.write(frame.kind(), frame.payload());
                position += FrameStream.HEADER + frame.payload().length;
            }
        } catch (EOFException | NoSuchFileException | ProtocolException e) {
            return position;
        }
    }
}
