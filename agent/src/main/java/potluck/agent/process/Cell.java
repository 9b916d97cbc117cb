package potluck.agent.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.platform.Quietly;
import potluck.platform.state.Home;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;

/**
 * One job's processes on this node, which die together. Its directory has the wrapper that each rank starts in,
 * and the pipes that carry the ranks' streams and reports past the launcher.
 */
public final class Cell implements Closeable {
    /** The variable by which a job's processes find the directory. */
    public static final String DIRECTORY_VARIABLE = "POTLUCK_CELL";

    /** What a launcher is given to run. It is the same on every host, and holds nothing of the user's. */
    public static final List<String> RANK_COMMAND = List.of("/bin/sh", "-c", ". \"$" + DIRECTORY_VARIABLE + "/rank\"");

    private static final Pattern REPORT = Pattern.compile("(start|end) (\\d{1,7})(?: (\\d{1,3}))?");
    private static final int MAX_REPORT = 128;

    private final Path directory;
    private final Mark mark;
    private final Pipes pipes;
    private final Watchdog watchdog;
    private final RankEvents events;
    private final List<Pipe> incoming = new ArrayList<>();
    private final List<CompletableFuture<?>> readers = new CopyOnWriteArrayList<>();
    private final Map<String, RandomAccessFile> stubReplies = new ConcurrentHashMap<>();
    private final Object stdinLock = new Object();
    private volatile BiConsumer<String, String> onStubCall = (host, command) -> {};
    private @Nullable OutputStream stdin;
    private final long madeAt = Uptime.millis();
    private boolean watched;
    private volatile boolean stopped;

    Cell(Path directory, Mark mark, Pipes pipes, Watchdog watchdog, RankEvents events) {
        this.directory = directory;
        this.mark = mark;
        this.pipes = pipes;
        this.watchdog = watchdog;
        this.events = events;
    }

    synchronized void furnish(int ranks, String rankScript) throws IOException {
        Home.makePrivate(directory);
        Files.write(
                directory.resolve("rank"),
                Files.readAllBytes(Home.installation().resolve("libexec/rank")));
        Files.write(directory.resolve("job"), RawText.encode(rankScript));
        pipes.place(directory.resolve("in"));
        InputStream reports = listen("events");
        read(() -> readReports(reports));
        for (int place = 0; place < ranks; place++) {
            read(new OutputPump(listen("out." + place), false, events)::run);
            read(new OutputPump(listen("err." + place), true, events)::run);
        }
    }

    private InputStream listen(String name) throws IOException {
        Pipe pipe = new Pipe(pipes.place(directory.resolve(name)));
        incoming.add(pipe);
        return pipe.in();
    }

    private void read(Background.Task reader) {
        readers.add(Background.call(() -> {
            reader.run();
            return true;
        }));
    }

    private void readReports(InputStream pipe) throws IOException {
        try (InputStream in = new BufferedInputStream(pipe, 512)) {
            StringBuilder line = new StringBuilder();
            for (int c = in.read(); c >= 0; c = in.read()) {
                if (c != '\n' && line.length() < MAX_REPORT) line.append((char) c);
                if (c != '\n') continue;
                report(line.toString());
                line.setLength(0);
            }
        }
    }

    private void report(String line) throws IOException {
        Matcher report = REPORT.matcher(line);
        if (report.matches()) {
            int rank = Integer.parseInt(report.group(2));
            // Rank 0 cannot open its input until this end is open, and it may never be given any.
            if (report.group(3) == null && rank == 0) Background.run(this::openStdin);
            if (report.group(3) == null) events.started(rank);
            else events.ended(rank, Integer.parseInt(report.group(3)));
        } else if (line.startsWith("call ") && stubReplies.containsKey(line.substring(5))) {
            String host = line.substring(5);
            onStubCall.accept(host, Files.readString(directory.resolve("call." + host)));
        }
    }

    public Path directory() {
        return directory;
    }

    public Path stub() {
        return directory.resolve("stub");
    }

    /** Makes the stand-in for ssh. {@code onCall} gets the host and the command line of each use. */
    public void offerStub(Collection<String> hosts, BiConsumer<String, String> onCall) throws IOException {
        onStubCall = onCall;
        for (String host : hosts)
            stubReplies.put(
                    host,
                    new RandomAccessFile(
                            pipes.place(directory.resolve("reply." + host)).toFile(), "rw"));
        // A link, since this directory may be on a file system that runs no programs.
        Files.createSymbolicLink(stub(), Home.installation().resolve("libexec/stub"));
    }

    /** Lets the stub that was called for {@code host} exit with {@code status}. */
    public void releaseStub(String host, int status) throws IOException {
        Objects.requireNonNull(stubReplies.get(host)).write((status + "\n").getBytes(UTF_8));
    }

    /**
     * Starts a process of this job, with exactly {@code environment}.
     *
     * @param processors as {@code taskset} takes them
     */
    public synchronized Supervised start(
            List<String> command,
            Map<String, String> environment,
            Optional<String> processors,
            Consumer<String> onWords)
            throws IOException {
        if (stopped) throw new IOException("the job has ended");
        if (!watched) watchdog.jobStarts();
        watched = true;
        List<String> words = new ArrayList<>(mark.commandPrefix());
        processors.ifPresent(list -> words.addAll(List.of("taskset", "-c", list)));
        words.addAll(command);
        ProcessBuilder builder = new ProcessBuilder(words)
                .directory(new File("/"))
                .redirectErrorStream(true)
                .redirectInput(new File("/dev/null"));
        builder.environment().clear();
        builder.environment().put(DIRECTORY_VARIABLE, directory.toString());
        builder.environment().putAll(environment);
        return new Supervised(builder.start(), onWords);
    }

    /** Feeds rank 0, once it has started; an empty chunk ends its input. Blocks while the rank does not read. */
    public void feed(byte[] chunk) throws IOException {
        synchronized (stdinLock) {
            if (chunk.length == 0) openStdin().close();
            else openStdin().write(chunk);
        }
    }

    private OutputStream openStdin() throws IOException {
        synchronized (stdinLock) {
            if (stopped) throw new IOException("the job has ended");
            if (stdin == null) stdin = Files.newOutputStream(directory.resolve("in"), StandardOpenOption.WRITE);
            return stdin;
        }
    }

    public List<Long> processes() {
        return mark.processes();
    }

    /** Whether the processes were ended from outside: by {@link #stop}, or by the watchdog while the agent stalled. */
    public boolean wasStopped() {
        return stopped || watchdog.mayHaveStruckSince(madeAt);
    }

    /** Ends every process, and returns when they are gone. Their last output may still be on its way. */
    public synchronized void stop(Duration grace) {
        if (stopped) return;
        stopped = true;
        if (watched) {
            mark.endProcesses(grace);
            watchdog.jobEnded();
        }
        incoming.forEach(Pipe::seal);
        // Opening the other end frees a feeder that still waits for rank 0.
        try (RandomAccessFile unblocker =
                new RandomAccessFile(directory.resolve("in").toFile(), "rw")) {
            stubReplies.values().forEach(Quietly::close);
        } catch (IOException e) {
            // There is no pipe, so nobody waits on it.
        }
    }

    /** After {@link #stop}: waits until all output and reports have been passed on. */
    public void drain() {
        readers.forEach(reader -> reader.handle((done, error) -> true).join());
    }

    @Override
    public void close() {
        stop(Duration.ZERO);
        Background.run(() -> {
            synchronized (stdinLock) {
                Quietly.close(stdin);
            }
        });
        Quietly.deleteTree(directory);
    }
}
