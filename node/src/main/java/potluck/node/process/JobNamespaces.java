package potluck.node.process;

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
import potluck.protocol.process.ProcessSpec;

/** Gives a job a network or a mount of its own, and says why a machine cannot. */
public final class JobNamespaces {
    /** The kind of frame that holds an IP packet. */
    public static final char PACKET = 'p';

    private static final String RESTART = "; then run `potluck stop` and `potluck start`";

    private JobNamespaces() {}

    /** Without an address it has only loopback. */
    public static NamespaceHolder network(Path program, @Nullable String address) throws IOException {
        return new NamespaceHolder(program, Stream.concat(Stream.of("network"), Stream.ofNullable(address)));
    }

    /** A FUSE mount on {@code directory}, added to the namespaces at {@code location} if the job has some already. */
    public static NamespaceHolder mount(Path program, Path directory, boolean writable, @Nullable String location)
            throws IOException {
        return new NamespaceHolder(
                program,
                Stream.concat(
                        Stream.of("mount", directory.toString(), writable ? "rw" : "ro"), Stream.ofNullable(location)));
    }

    /** Why this machine cannot give a job a network. It makes one to see. */
    public static Optional<Failure> networkProblem() {
        Path program = NativeProgram.installedFile();
        return tryOut(program, () -> network(program, "10.0.0.1"))
                .map(complaint -> explain("no network can be made for a job", "/dev/net/tun", "tun", complaint));
    }

    /** Why this machine cannot give a job a mount. It makes one to see. */
    public static Optional<Failure> mountProblem() {
        Path program = NativeProgram.installedFile();
        return tryOut(program, () -> mount(program, Path.of("/dev"), false, null))
                .map(complaint -> explain("FUSE cannot be mounted for a job", "/dev/fuse", "fuse", complaint));
    }

    private interface Trial {
        NamespaceHolder begin() throws IOException;
    }

    private static Optional<String> tryOut(Path program, Trial trial) {
        try (NamespaceHolder holder = trial.begin()) {
            ProcessSpec nothing = ProcessSpec.of(List.of("/bin/true"))
                    .namespaces(holder.location())
                    .build();
            Commands.Result entered = NativeProgram.tryOut(program, nothing);
            return entered.succeeded() ? Optional.empty() : Optional.of(NamespaceHolder.withoutName(entered.output()));
        } catch (IOException e) {
            return Optional.of(Causes.of(e));
        }
    }

    private static Failure explain(String problem, String device, String module, String complaint) {
        if (!Files.exists(Path.of(device)))
            return Failure.cannot(
                    problem,
                    "there is no " + device,
                    "as root, run `modprobe " + module + "`, or give a container `--device " + device + "`" + RESTART);
        if (!Files.isWritable(Path.of(device)))
            return Failure.cannot(
                    problem,
                    "this user may not open " + device,
                    "as root, run `chmod 666 " + device + "`, as most systems have it" + RESTART);
        Failure refusal = Sandbox.refused(complaint);
        return Failure.cannot(problem, refusal.cause(), refusal.remedy());
    }
}
