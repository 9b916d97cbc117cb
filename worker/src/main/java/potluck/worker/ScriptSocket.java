package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import potluck.core.reservation.Attempt;
import potluck.mesh.network.PeerStream;
import potluck.node.process.NativeProgram;
import potluck.node.process.Sandbox;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.lasting.Descriptor;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.local.LocalSocket;

/** The socket of a script that runs here. It passes each of the script's commands, unread, to the job's submitter. */
final class ScriptSocket implements Closeable {
    private static final int MOST_AT_ONCE = 1024;

    private final Scheduler scheduler;
    private final SubmitterLink submitter;
    private final Attempt allocation;
    private final ServerSocketChannel server;
    private final Semaphore room = new Semaphore(MOST_AT_ONCE);

    /** {@code directory} is the step's own. */
    ScriptSocket(Scheduler scheduler, SubmitterLink submitter, Attempt allocation, Path directory) throws IOException {
        this.scheduler = scheduler;
        this.submitter = submitter;
        this.allocation = allocation;
        Path own = directory.resolve(AllocationVariables.ON_WORKER);
        if (Files.notExists(own)) furnish(own);
        Files.deleteIfExists(own.resolve("socket"));
        // An address has room for 108 bytes only.
        try (Descriptor place = Descriptor.open(RawPaths.text(own))) {
            server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                    .bind(UnixDomainSocketAddress.of(place.pathForOthers() + "/socket"), MOST_AT_ONCE);
        }
        scheduler.run(this::accept);
    }

    private static void furnish(Path own) throws IOException {
        Path bin = Files.createDirectories(own.resolve(AllocationVariables.BIN));
        for (String name : Stream.concat(AllocationVariables.STAND_INS.stream(), Stream.of("potluck"))
                .toList()) Files.createSymbolicLink(bin.resolve(name), Path.of(Sandbox.NATIVE, NativeProgram.NAME));
        // A command that has lost an agent then waits, and never lets the script go on without its step.
        Files.createFile(own.resolve(AllocationVariables.PATIENT));
    }

    private void accept() throws InterruptedException {
        try {
            while (true) {
                room.acquire();
                LocalSocket command = new LocalSocket(server.accept());
                scheduler.run(() -> pass(command));
            }
        } catch (IOException e) {
            // The step is over.
        }
    }

    private void pass(LocalSocket command) {
        try (command;
                PeerStream stream = submitter.openCommand(allocation)) {
            scheduler.run(() -> {
                try (command) {
                    stream.frames().passTo(command.frames());
                }
            });
            command.frames().passTo(stream.frames());
        } catch (IOException e) {
            // The command calls again.
        } finally {
            room.release();
        }
    }

    @Override
    public void close() {
        Quietly.close(server);
    }
}
