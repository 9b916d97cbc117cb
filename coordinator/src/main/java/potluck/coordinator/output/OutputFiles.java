package potluck.coordinator.output;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Beneath;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.DiskSync;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.Stamp;

/** The files of {@code --output} and {@code --error}, for one job, task or step. They are opened when it starts. */
public final class OutputFiles {
    private static final OutputNames.Writer ANY = new OutputNames.Writer(0, 0, "node");

    private final Path directory;
    private final JobSpec.Streams streams;
    private @Nullable Path within;
    private final OutputNames names;
    // Those that the job has begun already, and only adds to from then on. An array's tasks share it.
    private final Set<Path> begun;
    private final DiskSync unsynced;
    private long askedAtNanos = Stamp.nowNanos();
    private final Map<Path, OutputStream> open = new HashMap<>();
    private final Map<Long, OutputStream> ofRanks = new HashMap<>();
    private IntFunction<OutputNames.Writer> writers = rank -> ANY;
    private boolean addsToAll;
    private boolean goesOn;
    private boolean isOpen;

    private OutputFiles(
            Path directory, JobSpec.Streams streams, OutputNames names, Set<Path> begun, DiskSync unsynced) {
        this.unsynced = unsynced;
        this.directory = directory;
        this.streams = streams;
        this.names = names;
        this.begun = begun;
    }

    public OutputFiles(Path directory, JobSpec.Streams streams, OutputNames names) {
        this(directory, streams, names, ConcurrentHashMap.newKeySet(), new DiskSync());
    }

    /** For a step whose words come from another node: all its files must lie in {@code root}. */
    public void confineTo(Path root) {
        within = root;
    }

    public OutputNames names() {
        return names;
    }

    OutputFiles ofTask(int number, boolean goesOn) {
        OutputFiles task = new OutputFiles(directory, streams, names.ofTask(number), begun, unsynced);
        task.addsToAll = addsToAll;
        task.goesOn = goesOn;
        task.askedAtNanos = askedAtNanos;
        return task;
    }

    record Size(Path file, long bytes) {}

    List<Size> sizes() {
        List<Size> sizes = new ArrayList<>();
        for (Path file :
                Stream.concat(open.keySet().stream(), begun.stream()).distinct().toList()) {
            try {
                if (Files.isRegularFile(file)) sizes.add(new Size(file, Files.size(file)));
            } catch (IOException e) { // The user has removed it.
            }
        }
        return sizes;
    }

    /** An earlier agent has begun the files. */
    void addToAll() {
        addsToAll = true;
    }

    /**
     * The same for those of {@code sizes}. Each is cut back to its size if all beyond that is among the {@code unmarked} frames, which will
     * come again. Gives the others, in which somebody else has written.
     */
    List<Path> cutBack(List<Size> sizes, List<byte[]> unmarked) throws IOException {
        List<Path> shared = new ArrayList<>();
        for (Size size : sizes) {
            begun.add(size.file());
            if (!Files.exists(size.file()) || Files.size(size.file()) <= size.bytes()) continue;
            try (FileChannel file = FileChannel.open(size.file(), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                if (endsWithSomeOf(file, size.bytes(), unmarked)) file.truncate(size.bytes());
                else shared.add(size.file());
            }
        }
        return shared;
    }

    /** The last of them may be cut short. */
    private static boolean endsWithSomeOf(FileChannel file, long start, List<byte[]> frames) throws IOException {
        long position = start;
        for (byte[] frame : frames) {
            ByteBuffer found = ByteBuffer.allocate(frame.length);
            int count = Math.max(0, file.read(found, position));
            if (Arrays.equals(found.array(), 0, count, frame, 0, count)) position += count;
        }
        return position == file.size();
    }

    private @Nullable String pattern(boolean stderr) {
        return stderr && streams.error() != null ? streams.error() : streams.output();
    }

    /** Whether stdout goes to a file that no other task has. */
    boolean isOwnOfTask() {
        return streams.output() != null && OutputNames.isForEachTask(streams.output());
    }

    private Path pathOf(String pattern, int rank) {
        return RawPaths.resolve(directory, names.expand(pattern, writers.apply(rank)));
    }

    /** Fails if it is plain already that one cannot be written. */
    public void check() {
        for (String pattern : Stream.of(streams.output(), streams.error())
                .filter(Objects::nonNull)
                .toList()) {
            Path file = pathOf(pattern, 0);
            Path there = file;
            while (!Files.exists(there)) there = Objects.requireNonNull(there.getParent());
            if (there.equals(file) == Files.isDirectory(there))
                throw cannotWrite(
                                file,
                                RawPaths.text(there) + (there.equals(file) ? " is a directory" : " is not a directory"))
                        .exception();
            if (!Files.isWritable(there))
                throw cannotWrite(file, RawPaths.text(there) + " is read-only for you")
                        .exception();
        }
    }

    /** A rank on another node may make links in a live directory, and must not lead this agent to any other file by them. */
    private void refuseNewLinks(Path file) throws IOException {
        for (Path at = file; at != null && at.startsWith(directory) && !at.equals(directory); at = at.getParent()) {
            if (Files.isSymbolicLink(at) && Stamp.of(at).changedNanos() > askedAtNanos)
                throw new IOException(RawPaths.text(at) + " is a link that was made after the job was submitted");
        }
    }

    /** Null if there is no {@link #input}. */
    public @Nullable InputStream openInput() throws IOException {
        Optional<Path> file = input();
        if (file.isEmpty()) return null;
        refuseNewLinks(file.get());
        return Beneath.read(within, file.get());
    }

    /** The file of Slurm's {@code --input}. */
    public Optional<Path> input() {
        return Optional.ofNullable(streams.input()).map(pattern -> pathOf(pattern, 0));
    }

    public void checkInput() {
        input().filter(file -> !Files.isReadable(file) || Files.isDirectory(file))
                .ifPresent(file -> {
                    throw cannotRead(file, "there is no such file that you can read")
                            .exception();
                });
    }

    public static Failure cannotRead(Path input, String cause) {
        return Failure.cannot(
                "cannot read the input " + RawPaths.text(input),
                cause,
                "Slurm's --input names a file for stdin; to let other nodes read a path, give the script the line `#POTLUCK --input PATH`");
    }

    private static Failure cannotWrite(Path file, String cause) {
        return Failure.cannot(
                "cannot write the job's output to " + RawPaths.text(file),
                cause,
                "free some space, or name another file with --output");
    }

    /** Makes rank 0's files, so that they are there even if nothing is printed. */
    void open(IntFunction<OutputNames.Writer> ranks) {
        close();
        writers = ranks;
        isOpen = true;
        write(0, false, new byte[0], 0, 0);
        write(0, true, new byte[0], 0, 0);
    }

    /** Whether that stream goes to a file. */
    boolean takes(boolean stderr) {
        return isOpen && pattern(stderr) != null;
    }

    /** Does nothing unless it {@link #takes} that stream. Throws {@link FailureException} if the bytes are lost. */
    void write(int rank, boolean stderr, byte[] bytes, int offset, int length) {
        String pattern = pattern(stderr);
        if (pattern == null || !isOpen) return;
        long key = 2L * rank + (stderr ? 1 : 0);
        try {
            OutputStream file = ofRanks.get(key);
            if (file == null) {
                file = fileAt(pathOf(pattern, rank), pattern);
                ofRanks.put(key, file);
            }
            file.write(bytes, offset, length);
        } catch (IOException e) {
            throw cannotWrite(pathOf(pattern, rank), Causes.of(e)).exception();
        }
    }

    private OutputStream fileAt(Path path, String pattern) throws IOException {
        OutputStream file = open.get(path);
        if (file != null) return file;
        refuseNewLinks(path);
        if (within == null && Files.notExists(Objects.requireNonNull(path.getParent())))
            Files.createDirectories(path.getParent());
        boolean isOwn = names.task() >= 0 && OutputNames.isForEachTask(pattern);
        synchronized (begun) {
            boolean isNew = isOwn ? !(goesOn && begun.contains(path)) : begun.add(path) && !addsToAll;
            if (isNew && !streams.append())
                Beneath.open(
                                within,
                                path,
                                StandardOpenOption.CREATE,
                                StandardOpenOption.WRITE,
                                StandardOpenOption.TRUNCATE_EXISTING)
                        .close();
        }
        // An interrupt of any thread that writes would close a plain channel, and does not close the JDK's own stream.
        file = within == null
                ? Files.newOutputStream(path, StandardOpenOption.CREATE, StandardOpenOption.APPEND)
                : Channels.newOutputStream(
                        Beneath.open(within, path, StandardOpenOption.CREATE, StandardOpenOption.APPEND));
        open.put(path, file);
        if (Files.isRegularFile(path)) unsynced.add(path);
        return file;
    }

    /** A file server may report a failed write only now. Throws {@link FailureException} then. */
    void sync() {
        try {
            unsynced.await();
        } catch (IOException e) {
            throw Failure.cannot(
                            "cannot write all of the job's output",
                            Causes.of(e),
                            "free some space, or name another file with --output")
                    .exception();
        }
    }

    void close() {
        open.values().forEach(Quietly::close);
        open.clear();
        ofRanks.clear();
        isOpen = false;
    }
}
