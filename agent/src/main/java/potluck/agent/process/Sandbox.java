package potluck.agent.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;

/**
 * Confines other people's jobs with bubblewrap. A job sees the system's programs, its own files and its own
 * processes, and can write only to its scratch space. It shares the machine's network, which MPI needs.
 */
public final class Sandbox {
    /** Where a job finds its directories. */
    public static final String ROOT = "/potluck";

    private static final List<String> SYSTEM =
            List.of("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/opt", "/sys");

    // Root's agent could read all of /etc, secrets included, so its jobs get only these.
    private static final List<String> HARMLESS_IN_ETC = List.of(
            "alternatives",
            "group",
            "hosts",
            "ld.so.cache",
            "libibverbs.d",
            "localtime",
            "nsswitch.conf",
            "passwd",
            "protocols",
            "services");

    private static final List<String> NOTHING = List.of("/bin/sh", "-c", ":");

    /** A directory of the job, and its name under {@link #ROOT}. */
    public record Mount(String name, Path directory, boolean writable) {}

    private final List<String> base = new ArrayList<>();
    private final List<String> socketGuard;
    private final @Nullable Failure problem;

    /** Tries it out. Jobs will not see {@code secrets}, even where those lie among the system's directories. */
    public Sandbox(List<Path> secrets) {
        Optional<Path> bubblewrap = Commands.find("bwrap");
        base.addAll(List.of(
                bubblewrap.map(Path::toString).orElse("bwrap"),
                "--unshare-user",
                "--unshare-pid",
                "--unshare-ipc",
                "--unshare-uts"));
        base.addAll(List.of("--unshare-cgroup-try", "--new-session", "--cap-drop", "ALL"));
        SYSTEM.forEach(this::show);
        if (Home.uid() == 0) HARMLESS_IN_ETC.forEach(name -> show("/etc/" + name));
        else show("/etc");
        secrets.forEach(this::hide);
        base.addAll(
                List.of("--proc", "/proc", "--dev", "/dev", "--dev-bind-try", "/dev/infiniband", "/dev/infiniband"));
        List<String> guard = List.of(
                "setpriv",
                "--no-new-privs",
                "/usr/bin/perl",
                Home.installation().resolve("libexec/close-sockets").toString());
        problem = bubblewrap.isEmpty() ? missing() : tryOut();
        socketGuard = problem == null
                        && Commands.run(concat(concat(guard, base), NOTHING), Map.of())
                                .succeeded()
                ? guard
                : List.of();
    }

    private void show(String name) {
        Path path = Path.of(name);
        try {
            if (Files.isSymbolicLink(path) && path.getNameCount() == 1)
                base.addAll(List.of("--symlink", Files.readSymbolicLink(path).toString(), name));
            else if (Files.exists(path)) base.addAll(List.of("--ro-bind", name, name));
        } catch (IOException e) {
            // It has just gone, so there is nothing to show.
        }
    }

    private void hide(Path secret) {
        try {
            Path real = secret.toRealPath();
            if (real.getNameCount() > 1
                    && Stream.concat(SYSTEM.stream(), Stream.of("/etc")).anyMatch(real::startsWith)) {
                base.addAll(List.of("--tmpfs", real.toString(), "--remount-ro", real.toString()));
            }
        } catch (IOException e) {
            // What does not exist needs no hiding.
        }
    }

    private static Failure missing() {
        return Failure.cannot(
                "no sandbox can be made on this machine",
                "bubblewrap is not installed",
                "install it (sudo apt install bubblewrap), then run `potluck stop` and `potluck start`");
    }

    private @Nullable Failure tryOut() {
        Commands.Result trial = Commands.run(concat(base, NOTHING), Map.of());
        if (trial.succeeded()) return null;
        boolean appArmor = SystemFiles.read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
                .equals("1");
        return Failure.cannot(
                "no sandbox can be made on this machine",
                (appArmor
                                ? "AppArmor restricts user namespaces, as on Ubuntu 24.04: "
                                : "the kernel does not let this user make namespaces: ")
                        + trial.output(),
                appArmor
                        ? "install potluck's Debian package; or as root, copy "
                                + Home.installation().resolve("apparmor/potluck")
                                + " to /etc/apparmor.d/ and run `apparmor_parser -r` on it"
                        : "as root, set the sysctls user.max_user_namespaces above 0 and, if it exists, kernel.unprivileged_userns_clone to 1");
    }

    /** Whether jobs see {@code directory}. */
    public static boolean shows(Path directory) {
        return SYSTEM.stream().anyMatch(directory::startsWith);
    }

    /** Why there can be no sandbox here. */
    public Optional<Failure> problem() {
        return Optional.ofNullable(problem);
    }

    /** Whether the kernel keeps jobs from abstract sockets, such as that of an X server. */
    public boolean closesAbstractSockets() {
        return !socketGuard.isEmpty();
    }

    /** {@code command}, to be run inside. */
    public List<String> wrap(List<String> command, List<Mount> mounts, Path temp, String hostname) {
        List<String> words = concat(socketGuard, base);
        words.addAll(
                List.of("--hostname", hostname, "--bind", temp.toString(), "/tmp", "--symlink", "/tmp", "/var/tmp"));
        words.addAll(List.of("--tmpfs", "/dev/shm"));
        for (Mount mount : mounts) {
            words.addAll(List.of(
                    mount.writable() ? "--bind" : "--ro-bind",
                    mount.directory().toString(),
                    ROOT + "/" + mount.name()));
        }
        words.addAll(List.of("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"));
        return concat(words, command);
    }

    private static List<String> concat(List<String> first, List<String> second) {
        List<String> words = new ArrayList<>(first);
        words.addAll(second);
        return words;
    }
}
