package potluck.node.process;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Timing;
import potluck.platform.Quietly;
import potluck.platform.host.SystemFiles;
import potluck.platform.lasting.Descriptor;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;

/** Starts the native program as the supervisor of each step. */
public final class NativeSupervisors implements Supervisors, Closeable {

    private static final String KEPT = "kept";
    private static final String HOLDER = ".holder";
    // A lease lasts a little longer than its job's patience, and ranks are killed after that.
    private static final long AFTER_PATIENCE_MILLIS = 3 * Timing.DEFAULT.leaseMillis();

    private final Path directory;
    private final NativeProgram program;
    private final Scheduler scheduler;
    private final Heartbeat heartbeat;
    private final AtomicLong made = new AtomicLong();
    private @Nullable Descriptor userNamespace;

    /**
     * @param loop the thread that enforces leases. Beats pass through it, so if it is stuck, the jobs are killed.
     * @param onStall runs on {@code loop}, once for each step that was killed in that way
     */
    public NativeSupervisors(Home home, Scheduler scheduler, Consumer<Runnable> loop, Runnable onStall)
            throws IOException {
        this(
                home.runtimeDir().resolve("jobs"),
                new NativeProgram(NativeProgram.installedFile(), List.of(home.runtimeDir(), home.cacheDir())),
                scheduler,
                new Heartbeat(Duration.ofMillis(Timing.WATCHDOG_MILLIS), loop, onStall));
    }

    NativeSupervisors(Path directory, NativeProgram program, Scheduler scheduler, Heartbeat heartbeat) {
        this.directory = directory;
        this.program = program;
        this.scheduler = scheduler;
        this.heartbeat = heartbeat;
        // An earlier agent's supervisors have killed its jobs, but their directories are left.
        Quietly.deleteTree(directory);
        Map<String, List<Path>> byAttempt =
                keptDirectories().collect(Collectors.groupingBy(NativeSupervisors::attemptOf));
        for (List<Path> places : byAttempt.values()) {
            if (places.stream().noneMatch(SupervisorPipes::isKept)) places.forEach(SupervisorPipes::discard);
        }
        holders().forEach(LastingProcess::sweep);
    }

    private Stream<Path> holders() {
        return SystemFiles.list(directory.resolveSibling(KEPT)).stream()
                .filter(file -> file.toString().endsWith(HOLDER));
    }

    private Stream<Path> keptDirectories() {
        return SystemFiles.list(directory.resolveSibling(KEPT)).stream().filter(Files::isDirectory);
    }

    private static String attemptOf(Path kept) {
        return kept.getFileName().toString().replaceFirst("\\+.*", "");
    }

    @Override
    public Path newDirectory() throws IOException {
        return furnish(directory.resolve(Long.toString(made.incrementAndGet())));
    }

    private Path placeOf(Attempt attempt, String part) {
        return directory.resolveSibling(KEPT).resolve(attempt + "+" + part);
    }

    @Override
    public Path keptDirectory(Attempt attempt, int step) throws IOException {
        Path place = placeOf(attempt, Integer.toString(step));
        return Files.exists(place) ? place : furnish(place);
    }

    @Override
    public Path scriptDirectory(Attempt attempt) {
        return placeOf(attempt, "script");
    }

    @Override
    public boolean isKept(Attempt attempt, int step) {
        return SupervisorPipes.isKept(placeOf(attempt, Integer.toString(step)));
    }

    @Override
    public void discard(Attempt attempt) {
        // First, since a process that waits for a mount cannot be killed.
        holders().filter(socket -> attemptOf(socket).equals(attempt.toString())).forEach(LastingProcess::end);
        keptDirectories()
                .filter(place -> attemptOf(place).equals(attempt.toString()))
                .forEach(SupervisorPipes::discard);
    }

    private Path furnish(Path step) throws IOException {
        Path file = program.file();
        Home.makePrivate(step);
        // Links, since this directory may be on a file system that runs no programs.
        Files.createSymbolicLink(step.resolve(NativeProgram.NAME), file);
        for (String name : NativeProgram.RANK_NAMES)
            Files.createSymbolicLink(step.resolve(name), Path.of(NativeProgram.NAME));
        return step;
    }

    @Override
    public JobProcesses open(Path step, List<RankGroup> ranks, NodeStep.Listener listener, Supervision supervision)
            throws IOException {
        try {
            return SupervisedProcesses.open(step, ranks, listener, scheduler, heartbeat, supervision);
        } catch (IOException e) {
            Quietly.deleteTree(step);
            throw e;
        }
    }

    @Override
    public Path program() throws IOException {
        return program.file();
    }

    @Override
    public synchronized String userNamespace() throws IOException {
        if (userNamespace == null) {
            try (LastingProcess first = JobNamespaces.network(newPlace(), null, null)) {
                userNamespace = Descriptor.open(JobNamespaces.userOf(first.location()));
            }
        }
        return userNamespace.pathForOthers();
    }

    @Override
    public LastingProcess.Place newPlace() throws IOException {
        return new LastingProcess.Place(program.file(), directory.resolve(made.incrementAndGet() + HOLDER), 0);
    }

    @Override
    public LastingProcess.Place keptPlace(Attempt attempt, String name, long patienceMillis) throws IOException {
        return new LastingProcess.Place(
                program.file(), placeOf(attempt, name + HOLDER), patienceMillis + AFTER_PATIENCE_MILLIS);
    }

    @Override
    public synchronized void close() {
        Quietly.close(userNamespace);
        program.close();
    }
}
