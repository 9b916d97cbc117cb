package potluck.handover.taker;

import java.io.IOException;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import potluck.coordinator.software.SoftwareFinder;
import potluck.handover.link.HandOverCall;
import potluck.handover.link.HandOverTerms;
import potluck.handover.link.Wire;
import potluck.node.process.NativeProgram;
import potluck.node.process.Sandbox;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.platform.host.Processes;
import potluck.platform.host.SystemFiles;
import potluck.platform.lasting.Descriptor;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.SpecEncoder;
import potluck.share.content.Disk;

/** One deputy's process and the way to it. It outlives a restart of this agent. */
final class DeputyProcess {
    private static final int NICENESS = 10;
    private static final Duration START_TIMEOUT = Duration.ofSeconds(60);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(15);
    private static final long GLANCE_MILLIS = 100;
    private static final String HOME = Sandbox.ROOT + "/deputy";

    private final Scheduler scheduler;
    private final Path directory;
    private final Path door;
    private final ServerSocketChannel server;
    private final BlockingQueue<LocalSocket> offered = new LinkedBlockingQueue<>(1);

    /** {@code door} is in this agent's runtime directory. */
    DeputyProcess(Scheduler scheduler, Path directory, Path door) throws IOException {
        this.scheduler = scheduler;
        this.directory = directory;
        this.door = door;
        Home.makePrivate(door);
        Files.deleteIfExists(door.resolve("socket"));
        try (Descriptor place = Descriptor.open(RawPaths.text(door))) {
            server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                    .bind(UnixDomainSocketAddress.of(place.pathForOthers() + "/socket"));
        }
        scheduler.run(this::accept);
    }

    private void accept() throws InterruptedException {
        try {
            while (true) offered.put(new LocalSocket(server.accept()));
        } catch (IOException e) {
            // Its files have been deleted.
        }
    }

    /** The runtime directory does not outlast a boot, but its process's number may have been given out again. */
    private Optional<ProcessHandle> process() {
        return ProcessHandle.of(SystemFiles.number(door.resolve("pid"), 0))
                .filter(process -> Processes.isAlive(process.pid())
                        && SystemFiles.read("/proc/" + process.pid() + "/cmdline")
                                .contains("/" + door.getFileName() + "\0"));
    }

    boolean isRunning() {
        return process().isPresent();
    }

    /** Returns when it answers. {@code system} is its submitter's. */
    void start(Sandbox sandbox, HandOverCall.Sandboxed deputy, Sandbox.View system, String settings)
            throws IOException, InterruptedException {
        Path given = directory.resolve("given");
        StateFile.write(given.resolve("identity.json"), deputy.identity());
        StateFile.replace(
                given.resolve("settings.toml"), settings.getBytes(java.nio.charset.StandardCharsets.UTF_8), false);
        List<Sandbox.Bind> binds = new ArrayList<>(system.binds());
        binds.add(new Sandbox.Bind(given, Sandbox.ROOT + "/given", false));
        binds.add(new Sandbox.Bind(door, HandOverTerms.DOOR, false));
        binds.add(new Sandbox.Bind(Files.createDirectories(directory.resolve("home")), HOME, true));
        // The deputy cannot replace any of these by a link, since it never sees the directory that holds them.
        for (String top : deputy.tops()) {
            if (!SoftwareFinder.SYSTEM.contains(top))
                binds.add(new Sandbox.Bind(
                        Files.createDirectories(RawPaths.resolve(directory.resolve("files"), top.substring(1))),
                        top,
                        true));
        }
        Map<String, String> links = new TreeMap<>(deputy.links());
        links.putAll(system.links());
        ProcessSpec agent = ProcessSpec.of(List.of(deputy.installation() + "/libexec/deputy"))
                .variables(Map.of(
                        "PATH",
                        Commands.SYSTEM_PATH,
                        "HOME",
                        deputy.home(),
                        "USER",
                        deputy.user(),
                        "JAVA_HOME",
                        deputy.javaHome(),
                        "POTLUCK_HOME",
                        HOME,
                        "POTLUCK_RUNTIME_DIR",
                        Sandbox.ROOT + "/run/agent"))
                .niceness(NICENESS)
                .build();
        launch(sandbox.wrapDeputy(agent, new Sandbox.View(binds, links, true), deputy.uid()));
    }

    private void launch(ProcessSpec spec) throws IOException, InterruptedException {
        for (LocalSocket stale = offered.poll();
                stale != null;
                stale = offered.poll(GLANCE_MILLIS, TimeUnit.MILLISECONDS)) stale.close();
        Path words = directory.resolve("words");
        ProcessBuilder builder = new ProcessBuilder(
                        NativeProgram.installedFile().toString(), "apply", "0")
                .redirectErrorStream(true)
                .redirectOutput(words.toFile());
        builder.environment().clear();
        Process process = builder.start();
        try (OutputStream in = process.getOutputStream()) {
            in.write(SpecEncoder.encode(spec));
        }
        Files.writeString(door.resolve("pid"), Long.toString(process.pid()));
        for (long deadline = scheduler.millis() + START_TIMEOUT.toMillis();
                offered.isEmpty();
                Thread.sleep(GLANCE_MILLIS / 5)) {
            if (process.isAlive() && scheduler.millis() < deadline) continue;
            kill(process.toHandle());
            throw new IOException("the agent that is to coordinate the job there did not start: "
                    + new String(Disk.readAtMost(words, 2000), java.nio.charset.StandardCharsets.UTF_8).strip());
        }
    }

    /** Fails unless it is running. */
    Wire open(HandOverCall call) throws IOException, InterruptedException {
        for (long deadline = scheduler.millis() + START_TIMEOUT.toMillis();
                isRunning() && scheduler.millis() < deadline; ) {
            LocalSocket socket = offered.poll(GLANCE_MILLIS, TimeUnit.MILLISECONDS);
            if (socket == null) continue;
            Wire wire = new Wire(socket.frames(), socket);
            try {
                wire.send(call);
                return wire;
            } catch (IOException e) {
                wire.close();
            }
        }
        throw new IOException("the agent that coordinates the job there does not answer");
    }

    boolean ask(HandOverCall call) throws IOException, InterruptedException {
        try (Wire wire = open(call)) {
            Scheduler.Timer deadline = scheduler.after(STOP_TIMEOUT, wire::close);
            try {
                return wire.receive(Boolean.class);
            } finally {
                deadline.cancel();
            }
        }
    }

    /** Its jobs get a few seconds to save themselves, and come back at its next start. */
    void stop() throws InterruptedException {
        Optional<ProcessHandle> running = process();
        if (running.isEmpty()) return;
        scheduler.run(() -> {
            try {
                ask(new HandOverCall.Stop());
            } catch (IOException e) {
                // It is killed.
            }
        });
        for (long deadline = scheduler.millis() + STOP_TIMEOUT.toMillis();
                isRunning() && scheduler.millis() < deadline; ) Thread.sleep(GLANCE_MILLIS);
        kill(running.get());
    }

    /** Its child is the first process of the sandbox, and takes all others with it. */
    private static void kill(ProcessHandle bubblewrap) {
        bubblewrap.children().forEach(ProcessHandle::destroyForcibly);
        bubblewrap.destroyForcibly();
    }

    void close() {
        Quietly.close(server);
        Quietly.deleteTree(door);
    }
}
