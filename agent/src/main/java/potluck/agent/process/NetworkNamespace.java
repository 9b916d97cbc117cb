package potluck.agent.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Causes;
import potluck.platform.host.Commands;
import potluck.protocol.FrameStream;
import potluck.protocol.process.ProcessSpec;

/** A job's own network on this machine, held by the native program. It goes when this is closed or the agent dies. */
public final class NetworkNamespace implements Closeable {
    /** The kind of frame that holds an IP packet. */
    public static final char PACKET = 'p';

    private static final String TUN = "/dev/net/tun";

    private static final String RESTART = "; then run `potluck stop` and `potluck start`";

    private final Process holder;
    private final FrameStream frames;

    /** Without an address it has only loopback. */
    NetworkNamespace(Path program, @Nullable String address) throws IOException {
        ProcessBuilder builder =
                new ProcessBuilder(Stream.concat(Stream.of(program.toString(), "network"), Stream.ofNullable(address))
                        .toList());
        builder.environment().clear();
        holder = builder.start();
        frames = new FrameStream(holder.getInputStream(), holder.getOutputStream());
        try {
            frames.read();
        } catch (EOFException e) {
            String words = new String(holder.getErrorStream().readAllBytes(), UTF_8);
            close();
            throw new IOException(withoutName(words), e);
        }
    }

    private static String withoutName(String complaint) {
        return complaint.strip().replaceFirst("^potluck: ", "");
    }

    /** Why this machine cannot give a job a network. It makes one to see. */
    public static Optional<Failure> problem() {
        Path program = NativeProgram.installedFile();
        try (NetworkNamespace trial = new NetworkNamespace(program, "10.0.0.1")) {
            ProcessSpec nothing = ProcessSpec.of(List.of("/bin/true"))
                    .network(trial.location())
                    .build();
            Commands.Result entered = NativeProgram.tryOut(program, nothing);
            return entered.succeeded() ? Optional.empty() : Optional.of(explain(withoutName(entered.output())));
        } catch (IOException e) {
            return Optional.of(explain(Causes.of(e)));
        }
    }

    private static Failure explain(String complaint) {
        String problem = "no network can be made for a job";
        Path tun = Path.of(TUN);
        if (!Files.exists(tun))
            return Failure.cannot(
                    problem,
                    "there is no " + TUN,
                    "as root, run `modprobe tun`, or give a container `--device " + TUN + "`" + RESTART);
        if (!Files.isWritable(tun))
            return Failure.cannot(
                    problem,
                    "this user may not open " + TUN,
                    "as root, run `chmod 666 " + TUN + "`, as most systems have it" + RESTART);
        Failure refusal = Sandbox.refused(complaint);
        return Failure.cannot(problem, refusal.cause(), refusal.remedy());
    }

    /** For {@link ProcessSpec#network}. */
    public String location() {
        return "/proc/" + holder.pid();
    }

    /** What the job sends is read here, and what is written here reaches it. */
    public FrameStream packets() {
        return frames;
    }

    @Override
    public void close() {
        holder.destroyForcibly();
    }
}
