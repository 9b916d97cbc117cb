package potluck.platform.state;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;

/**
 * Where one agent keeps its files: under {@code $POTLUCK_HOME}, or else in the XDG directories.
 *
 * <p>Finding the socket is on the path of every {@code run}, so it reads as little as it can.
 */
public final class Home {
    /** The name of a job's or a submission's record, in its own directory. */
    public static final String RECORD = "record.json";

    private static final Set<String> NETWORK_FILE_SYSTEMS = Set.of(
            "nfs", "nfs4", "cifs", "smb3", "afs", "ceph", "lustre", "gpfs", "beegfs", "fuse.sshfs", "fuse.glusterfs");

    private final Map<String, String> environment;
    private final Path configRoot;
    private final Path stateRoot;
    private final Path cacheRoot;
    private final Path runtimeParent;
    private final Path runtimeDir;
    private @Nullable String machineFolder;

    public Home(Map<String, String> environment) {
        this.environment = environment;
        String own = environment.getOrDefault("POTLUCK_HOME", "");
        if (own.isEmpty()) {
            configRoot = xdg(environment, "XDG_CONFIG_HOME", ".config");
            stateRoot = xdg(environment, "XDG_STATE_HOME", ".local/state");
            cacheRoot = xdg(environment, "XDG_CACHE_HOME", ".cache");
        } else {
            stateRoot = Path.of(own).toAbsolutePath().normalize();
            configRoot = stateRoot;
            cacheRoot = stateRoot.resolve("cache");
        }
        // Not XDG_RUNTIME_DIR: it goes away at logout, and the agent stays.
        String runtime = environment.getOrDefault("POTLUCK_RUNTIME_DIR", "");
        runtimeParent = Path.of(runtime.isEmpty() ? "/tmp/potluck-" + uid() : runtime);
        runtimeDir = runtimeParent.resolve(
                Integer.toHexString(RawPaths.real(stateRoot).toString().hashCode()));
    }

    public static Home current() {
        return new Home(System.getenv());
    }

    /** The home that the same user would have with {@code $POTLUCK_HOME} set to {@code directory}. */
    public Home at(Path directory) {
        Map<String, String> changed = new HashMap<>(environment);
        changed.put("POTLUCK_HOME", directory.toString());
        return new Home(changed);
    }

    /** {@code $POTLUCK_HOME} as an absolute path, if it is set. */
    public Optional<Path> ownDirectory() {
        return environment.getOrDefault("POTLUCK_HOME", "").isEmpty() ? Optional.empty() : Optional.of(stateRoot);
    }

    /** The directory that holds {@code libexec/} and {@code examples/}; the launcher script names it. */
    public static Path installation() {
        return Path.of(Objects.requireNonNull(System.getProperty("potluck.installation"), "potluck.installation"));
    }

    private static Path xdg(Map<String, String> environment, String variable, String fallback) {
        String value = environment.getOrDefault(variable, "");
        String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
        return (value.startsWith("/") ? Path.of(value) : Path.of(home, fallback))
                .resolve("potluck")
                .toAbsolutePath();
    }

    public static int uid() {
        return ownerOf(Path.of("/proc/self/fd"));
    }

    public static int gid() {
        return (int) SystemFiles.numberField(SystemFiles.read("/proc/self/status"), "Gid:");
    }

    private static int ownerOf(Path path) {
        try {
            return (Integer) Files.getAttribute(path, "unix:uid", LinkOption.NOFOLLOW_LINKS);
        } catch (IOException e) {
            return -1;
        }
    }

    /** Where other programs, such as systemd, keep this user's settings. */
    public Path userConfigDir() {
        return Objects.requireNonNull(
                xdg(environment, "XDG_CONFIG_HOME", ".config").getParent());
    }

    public Path settingsFile() {
        return configRoot.resolve(machineFolder()).resolve("settings.toml");
    }

    /** What {@code allow} and {@code deny} have said, for this pool. */
    public Path answersFile() {
        return stateDir().resolve("allowed.txt");
    }

    public Path stateDir() {
        return stateRoot.resolve(machineFolder());
    }

    public Path cacheDir() {
        return cacheRoot.resolve(machineFolder());
    }

    public Path identityFile() {
        return stateDir().resolve("identity.json");
    }

    public Path ownerFile() {
        return stateDir().resolve("owner.json");
    }

    /** An assistant's stock of invites. */
    public Path invitesFile() {
        return stateDir().resolve("invites.json");
    }

    public Path historyFile() {
        return stateDir().resolve("history.jsonl");
    }

    public Path shownFile() {
        return stateDir().resolve("shown.json");
    }

    public Path peersFile() {
        return stateDir().resolve("peers.json");
    }

    public Path policyFile() {
        return stateDir().resolve("policy.json");
    }

    public Path nodeFile() {
        return stateDir().resolve("node.json");
    }

    /** Why the agent stopped by itself, for the next command to show. */
    public Path lastFailureFile() {
        return stateDir().resolve("last-failure.json");
    }

    public Path jobsDir() {
        return stateDir().resolve("jobs");
    }

    /** What this node knows of the jobs that it has handed to others. */
    public Path handedDir() {
        return stateDir().resolve("handed");
    }

    /** The jobs that others have handed to this node. */
    public Path takenDir() {
        return stateDir().resolve("taken");
    }

    public Path recruitsDir() {
        return stateDir().resolve("recruits");
    }

    public Path recruitKitDir() {
        return cacheDir().resolve("recruit-kit");
    }

    public Path guestsFile() {
        return stateDir().resolve("guests.json");
    }

    public Path logFile() {
        return stateDir().resolve("agent.log");
    }

    /** Private, and on local storage: the socket, the lock, and the pipes of running jobs. */
    public Path runtimeDir() {
        return runtimeDir;
    }

    public Path socket() {
        return runtimeDir.resolve("socket");
    }

    /** False if another user made the directory, who could then pose as the agent. */
    public boolean runtimeDirIsOurs() {
        return ownerOf(runtimeParent) == uid();
    }

    public void makeRuntimeDir() throws IOException {
        makePrivate(runtimeParent);
        if (!runtimeDirIsOurs()) {
            throw Failure.cannot(
                            "cannot use " + runtimeParent,
                            "it belongs to another user",
                            "have it removed, or set POTLUCK_RUNTIME_DIR to a private directory on a local disk")
                    .exception();
        }
        makePrivate(runtimeDir);
    }

    public static void makePrivate(Path directory) throws IOException {
        if (Files.isDirectory(directory)) return;
        Files.createDirectories(directory.getParent());
        Files.createDirectories(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    /** What no job may see: this agent's keys, socket and records, and other people's files. */
    public List<Path> secrets() {
        return List.of(
                RawPaths.real(stateDir()),
                RawPaths.real(cacheDir()),
                RawPaths.real(runtimeDir),
                RawPaths.real(settingsFile()));
    }

    public boolean hasPool() {
        return Files.exists(identityFile());
    }

    /**
     * Deletes all that belongs to the pool. The settings stay, and so does anything that is not ours.
     *
     * @return the directories that stay too, since they hold the only copy of some files
     */
    public List<Path> forgetPool() {
        List.of(
                        ownerFile(),
                        identityFile(),
                        peersFile(),
                        policyFile(),
                        nodeFile(),
                        lastFailureFile(),
                        guestsFile(),
                        invitesFile(),
                        shownFile(),
                        historyFile(),
                        Path.of(historyFile() + ".old"),
                        handedDir(),
                        answersFile(),
                        Path.of(answersFile() + ".lock"))
                .forEach(Quietly::deleteTree);
        List.of(logFile(), Path.of(logFile() + ".old"), runtimeDir).forEach(Quietly::deleteTree);
        // POTLUCK_HOME may be a directory in which the user has folders of these names.
        deleteOurs(jobsDir(), "[0-9a-f]{8}");
        deleteOurs(recruitsDir(), "[0-9a-f]{16}");
        List<Path> keptForOthers = forgetCache();
        return Stream.concat(
                        SystemFiles.list(jobsDir()).stream().filter(JobDirectories::mustStay), keptForOthers.stream())
                .toList();
    }

    /** Gives what stays: results that their submitters have not fetched, and shared directories that did not come back. */
    private List<Path> forgetCache() {
        Path cache = cacheDir().resolve("v1");
        List<Path> kept = Stream.of(
                        SystemFiles.list(cache.resolve("kept")).stream(),
                        // The agent has ended before it could move these there.
                        SystemFiles.list(cache.resolve("scratch")).stream()
                                .filter(job -> Files.exists(job.resolve("note"))),
                        SystemFiles.list(cache.resolve("shared")).stream()
                                .flatMap(area -> SystemFiles.list(area.resolve("jobs")).stream())
                                .map(job -> job.resolve("shared"))
                                .filter(Files::isDirectory))
                .flatMap(directories -> directories)
                .filter(directory ->
                        !JobDirectories.hasExpired(directory.toFile().lastModified()))
                .toList();
        if (kept.isEmpty()) deleteOurs(cacheDir(), "v\\d+|shims|recruit-kit");
        else {
            deleteOurs(cacheDir(), "shims|recruit-kit");
            SystemFiles.deleteAllBut(
                    cache,
                    Stream.concat(kept.stream(), Stream.of(cache.resolve("owed")))
                            .toList());
        }
        return kept;
    }

    private static void deleteOurs(Path directory, String names) {
        SystemFiles.list(directory).stream()
                .filter(entry -> entry.getFileName().toString().matches(names) && !JobDirectories.mustStay(entry))
                .forEach(Quietly::deleteTree);
        if (SystemFiles.list(directory).isEmpty()) Quietly.deleteTree(directory);
    }

    public boolean isShared() {
        return !machineFolder().isEmpty();
    }

    /** A home that many machines mount holds one node for each of them. */
    private String machineFolder() {
        if (machineFolder == null) {
            machineFolder = isOnNetwork(stateRoot) ? HardwareAddress.folderUnder(stateRoot) : "";
        }
        return machineFolder;
    }

    private static boolean isOnNetwork(Path path) {
        Path existing = path;
        while (!Files.exists(existing)) existing = Objects.requireNonNull(existing.getParent());
        try {
            return NETWORK_FILE_SYSTEMS.contains(Files.getFileStore(existing).type());
        } catch (IOException e) {
            return false;
        }
    }

    /** What to tell a user who needs this home's agent, and finds none. */
    public Failure whyNoAgent() {
        if (!hasPool()) {
            return Failure.cannot(
                    "this machine is in no pool",
                    "there is no pool's key in " + stateDir(),
                    "make one with `potluck create`, or join one with `potluck join INVITE`");
        }
        return StateFile.readIfSound(lastFailureFile(), Failure.class)
                .orElse(Failure.cannot(
                        "the agent is not running on this machine",
                        "it was stopped, it crashed, or the machine restarted",
                        "start it with `potluck start`"));
    }

    /** The variables that name this home. */
    public Map<String, String> environment() {
        return environment;
    }
}
