package potluck.platform.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import potluck.core.Failure;

/** Keeps a home to one agent. The kernel drops the lock when the process ends, so a crash leaves nothing stale. */
public final class AgentLock {
    private AgentLock() {}

    private static Path file(Home home) {
        return home.runtimeDir().resolve("lock");
    }

    /** Takes the lock, which lasts while the caller keeps the channel. */
    public static FileChannel acquire(Home home) throws IOException {
        home.makeRuntimeDir();
        FileChannel channel = FileChannel.open(file(home), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (channel.tryLock() == null) {
            channel.close();
            throw Failure.cannot(
                            "an agent is already running for " + home.stateDir(),
                            "each user has one agent on a machine",
                            "use that one, or end it with `potluck stop`")
                    .exception();
        }
        // systemd deletes old files in /tmp, unless they have the sticky bit. Without this one, no command would find
        // the agent.
        Files.setAttribute(file(home), "unix:mode", 01600);
        channel.truncate(0)
                .write(ByteBuffer.wrap(
                        Long.toString(ProcessHandle.current().pid()).getBytes(UTF_8)));
        return channel;
    }

    /** The process that holds the lock. Never call this in an agent: closing the file would drop its lock. */
    public static Optional<ProcessHandle> holder(Home home) {
        if (!home.runtimeDirIsOurs()) return Optional.empty();
        try (FileChannel channel = FileChannel.open(file(home), StandardOpenOption.WRITE)) {
            if (channel.tryLock() != null) return Optional.empty();
            return ProcessHandle.of(Long.parseLong(Files.readString(file(home))));
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }
}
