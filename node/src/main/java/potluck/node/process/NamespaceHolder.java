package potluck.node.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import potluck.protocol.FrameStream;

/** The native program, holding a job's network or one of its mounts. That goes when this is closed or the agent dies. */
public final class NamespaceHolder implements Closeable {
    private final Process process;
    private final FrameStream frames;

    NamespaceHolder(Path program, Stream<String> arguments) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(Stream.of(program.toString()), arguments).toList());
        builder.environment().clear();
        process = builder.start();
        frames = new FrameStream(process.getInputStream(), process.getOutputStream());
        try {
            frames.read();
        } catch (EOFException e) {
            String words = new String(process.getErrorStream().readAllBytes(), UTF_8);
            close();
            throw new IOException(withoutName(words), e);
        }
    }

    static String withoutName(String complaint) {
        return complaint.strip().replaceFirst("^potluck: ", "");
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** For {@link ProcessSpec#namespaces}. */
    public String location() {
        return "/proc/" + process.pid();
    }

    /** What the job sends is read here, and what is written here reaches it: IP packets, or FUSE's messages. */
    public FrameStream frames() {
        return frames;
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
