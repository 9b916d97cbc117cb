package potluck.node.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Causes;
import potluck.platform.host.Commands;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.state.Home;
import potluck.protocol.process.ProcessSpec;

/** Gives a job a network or a mount of its own, and says why a machine cannot. */
public final class JobNamespaces {

    private static final String RESTART = "; then run `potluck stop` and `potluck start`";

    private JobNamespaces() {}

    /** Its descriptor is that of the device. Without an address it has only loopback, and none. {@code user} is the file of the user namespace to make it in, or null for a new one. */
    public static LastingProcess network(LastingProcess.Place place, @Nullable String address, @Nullable String user)
            throws IOException {
        return place.start(
                "network",
                Stream.concat(Stream.of(Objects.requireNonNullElse(address, "")), Stream.ofNullable(user))
                        .toList());
    }

    /** A FUSE mount on {@code directory}, added to the mounts at {@code location} if the job has some already. */
    public static LastingProcess mount(
            LastingProcess.Place place,
            Path directory,
            boolean writable,
            @Nullable String user,
            @Nullable String location)
            throws IOException {
        return place.start(
                "mount",
                Stream.of(
                                directory.toString(),
                                writable ? "rw" : "ro",
                                user,
                                location == null ? null : location + "/ns/mnt")
                        .filter(Objects::nonNull)
                        .toList());
    }

    /** The file of the user namespace of the holder at {@code location}. */
    public static String userOf(String location) {
        return location + "/ns/user";
    }

    /** Why this machine cannot give a job a network. It makes one to see. */
    public static Optional<Failure> networkProblem(Home home) {
        return tryOut(home, "network", place -> network(place, "10.0.0.1", null), ProcessSpec.Builder::network)
                .map(complaint -> explain("no network can be made for a job", "/dev/net/tun", "tun", complaint));
    }

    /** Why this machine cannot give a job a mount. It makes one to see. */
    public static Optional<Failure> mountProblem(Home home) {
        return tryOut(
                        home,
                        "mount",
                        place -> mount(place, Path.of("/dev"), false, null, null),
                        ProcessSpec.Builder::mounts)
                .map(complaint -> explain("FUSE cannot be mounted for a job", "/dev/fuse", "fuse", complaint));
    }

    private interface Trial {
        LastingProcess begin(LastingProcess.Place place) throws IOException;
    }

    private static Optional<String> tryOut(
            Home home,
            String name,
            Trial trial,
            BiFunction<ProcessSpec.Builder, String, ProcessSpec.Builder> entering) {
        Path program = NativeProgram.installedFile();
        try (LastingProcess holder =
                trial.begin(new LastingProcess.Place(program, home.runtimeDir().resolve(name + "-trial"), 0))) {
            ProcessSpec nothing = entering.apply(ProcessSpec.of(List.of("/bin/true")), holder.location())
                    .build();
            Commands.Result entered = NativeProgram.tryOut(program, nothing);
            return entered.succeeded() ? Optional.empty() : Optional.of(LastingProcess.withoutName(entered.output()));
        } catch (IOException | LinkageError e) {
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
