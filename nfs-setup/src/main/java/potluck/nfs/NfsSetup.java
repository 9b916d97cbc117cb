package potluck.nfs;

import static potluck.platform.host.NfsLayout.AUTOMOUNT_ROOT;
import static potluck.platform.host.NfsLayout.EXPORT_DIR;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Causes;
import potluck.platform.host.SystemFiles;

/**
 * {@code potluck share setup} and {@code remove}. Both can be repeated, also after they failed half-way, and they write
 * only three files of their own under {@code /etc}.
 */
public final class NfsSetup {
    private static final String EXPORTS = "/etc/exports.d/potluck.exports";
    private static final String MASTER_MAP = "/etc/auto.master.d/potluck.autofs";
    private static final String MAP = "/etc/auto.potluck";
    private static final String HEADER =
            "# Written by `potluck share setup` (format 1); `potluck share remove` deletes it.\n";

    /** The fsid is a UUID so that it meets no administrator's number; tmpfs and btrfs cannot be exported without one. */
    private static final String EXPORT_OPTIONS =
            "ro,all_squash,no_subtree_check,fsid=706f746c-7563-4b00-8000-736861726531";

    /** Soft, so that a dead peer gives errors and not hangs; and "no such file" is never cached. */
    private static final String MOUNT_OPTIONS =
            "-fstype=nfs4,ro,nosuid,nodev,soft,timeo=20,retrans=2,retry=0,lookupcache=positive";

    /** What this node exports, to whom, and who writes it. */
    private record Export(ExportNetwork network, String user) {}

    private record Step(String description, Action action) {}

    private interface Action {
        void run() throws IOException;
    }

    private final @Nullable Export export;
    private final TargetSystem machine;
    private final Daemons daemons;

    /**
     * @param network the pool's IPv4 network, such as {@code 192.168.0.0/24}
     * @param user who runs the agent, and so writes the export
     */
    public NfsSetup(String network, String user) {
        this(network, user, TargetSystem.real());
    }

    NfsSetup(String network, String user, TargetSystem machine) {
        this(new Export(ExportNetwork.parse(network), requireUserName(user)), machine);
    }

    private NfsSetup(@Nullable Export export, TargetSystem machine) {
        this.export = export;
        this.machine = machine;
        this.daemons = new Daemons(machine);
    }

    /** Mounts peers' exports and exports nothing. Its {@link #remove} undoes either kind of set-up. */
    public static NfsSetup clientOnly() {
        return clientOnly(TargetSystem.real());
    }

    static NfsSetup clientOnly(TargetSystem machine) {
        return new NfsSetup((Export) null, machine);
    }

    /** To be shown before {@link #setup}. */
    public String warning() {
        String mounts = "Any user of this machine can make it mount a host's " + EXPORT_DIR + ", read-only.";
        if (export == null) return mounts;
        return "Every machine on " + export.network() + ", in the pool or not, will be able to read the programs and"
                + " inputs of the jobs that you submit from here. " + mounts;
    }

    public List<String> describeSetup() {
        return setupSteps().stream().map(Step::description).toList();
    }

    /** Checks all it can before it changes anything. Each step is told to {@code say} as it begins. */
    public void setup(Consumer<String> say) {
        requireRoot("setup");
        requirePackages();
        requireMasterMapIncludesOurs();
        if (export != null && machine.tryRun("id", "-u", export.user()).status() != 0) {
            throw unknownUser(export.user()).exception();
        }
        perform(setupSteps(), say);
    }

    public List<String> describeRemoval() {
        return removalSteps().stream().map(Step::description).toList();
    }

    /** Leaves the daemons running, since they may serve others. */
    public void remove(Consumer<String> say) {
        requireRoot("remove");
        perform(removalSteps(), say);
    }

    private List<Step> setupSteps() {
        List<Step> steps = new ArrayList<>();
        Export own = export;
        if (own != null) {
            steps.add(new Step("create " + EXPORT_DIR + ", owned by " + own.user(), () -> createExportDir(own.user())));
            steps.add(writing(EXPORTS, EXPORT_DIR + " " + own.network() + "(" + EXPORT_OPTIONS + ")"));
            steps.add(new Step("start the NFS server if need be, and run exportfs -ra", daemons::startServer));
        }
        steps.add(writing(MAP, "* " + MOUNT_OPTIONS + " &:" + EXPORT_DIR));
        steps.add(writing(MASTER_MAP, AUTOMOUNT_ROOT + " " + MAP + " --timeout=60 --negative-timeout=1"));
        steps.add(new Step("start autofs, or have it read its maps again", daemons::startAutomounter));
        return steps;
    }

    private List<Step> removalSteps() {
        return List.of(
                deleting(EXPORTS),
                new Step("run exportfs -ra, if an NFS server is installed", () -> {
                    if (machine.has("exportfs")) daemons.reloadExports();
                }),
                deleting(MASTER_MAP),
                deleting(MAP),
                new Step("have autofs read its maps again, if it is running", daemons::reloadAutomounter),
                new Step(
                        "delete the jobs' files in " + EXPORT_DIR + ", and it too if it is then empty",
                        this::clearExportDir));
    }

    private Step writing(String path, String line) {
        return new Step("write " + path + ": " + line, () -> {
            Path file = machine.file(path);
            createParent(file);
            // Neither daemon reads a file with this ending, so neither sees half of one.
            Path draft = Files.writeString(file.resolveSibling(file.getFileName() + ".new"), HEADER + line + "\n");
            // Never executable: autofs would run such a map as a program.
            Files.setAttribute(draft, "unix:mode", 0644);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        });
    }

    private Step deleting(String path) {
        return new Step("delete " + path, () -> Files.deleteIfExists(machine.file(path)));
    }

    private void createExportDir(String user) throws IOException {
        Path directory = machine.file(EXPORT_DIR);
        createParent(directory);
        Files.setAttribute(Files.createDirectories(directory), "unix:mode", 0755);
        machine.run("check the user's name", "chown", user, directory.toString());
    }

    private void clearExportDir() throws IOException {
        Path directory = machine.file(EXPORT_DIR);
        if (!Files.isDirectory(directory)) return;
        String remedy = "delete " + EXPORT_DIR + " yourself";
        // If the directory has to stay, the agent must see that it is no longer its to write.
        machine.run(remedy, "chown", "0", directory.toString());
        for (Path area : SystemFiles.list(directory)) {
            // rm, unlike a walk by path, is safe for root in a tree that a user can change meanwhile.
            if (area.getFileName().toString().matches("potluck-[0-9a-f]{16}-nfs")) {
                machine.run(remedy, "rm", "-rf", area.toString());
            }
        }
        // It fails, as it should, if the directory holds anything else or is a mount point.
        var unused = machine.tryRun("rmdir", directory.toString());
    }

    private static void createParent(Path path) throws IOException {
        Path parent = path.getParent();
        if (parent != null && !Files.isDirectory(parent))
            Files.setAttribute(Files.createDirectories(parent), "unix:mode", 0755);
    }

    private static void perform(List<Step> steps, Consumer<String> say) {
        for (Step step : steps) {
            say.accept(step.description());
            try {
                step.action().run();
            } catch (IOException e) {
                throw Failure.cannot(
                                "could not " + step.description(),
                                Causes.of(e),
                                "mend that and run the command again; `potluck share remove` undoes what was done")
                        .exception();
            }
        }
    }

    private void requireRoot(String command) {
        if (machine.tryRun("id", "-u").output().strip().equals("0")) return;
        throw Failure.cannot(
                        "`potluck share " + command + "` needs root",
                        "it changes the NFS server's and the automounter's files under /etc",
                        "run it with sudo; jobs run without it too, by staging")
                .exception();
    }

    private void requirePackages() {
        List<String> missing = new ArrayList<>();
        if (export != null && !machine.has("exportfs")) missing.add("nfs-kernel-server");
        if (!machine.has("mount.nfs")) missing.add("nfs-common");
        if (!machine.has("automount")) missing.add("autofs");
        if (missing.isEmpty()) return;
        throw Failure.cannot(
                        "cannot set up NFS",
                        "these packages are not installed: " + String.join(", ", missing),
                        "sudo apt install " + String.join(" ", missing) + " (on Fedora: nfs-utils and autofs)")
                .exception();
    }

    private void requireMasterMapIncludesOurs() {
        String master = machine.read("/etc/auto.master");
        if (master.isEmpty() || master.lines().anyMatch(line -> line.strip().startsWith("+dir:/etc/auto.master.d"))) {
            return;
        }
        throw Failure.cannot(
                        "cannot set up autofs",
                        "/etc/auto.master does not include /etc/auto.master.d",
                        "add the line `+dir:/etc/auto.master.d` to /etc/auto.master")
                .exception();
    }

    private static String requireUserName(String user) {
        if (!user.matches("[A-Za-z0-9_][A-Za-z0-9_.@-]*"))
            throw unknownUser(user).exception();
        return user;
    }

    private static Failure unknownUser(String user) {
        return Failure.usage(
                "cannot give the export to '" + user + "'",
                "this machine has no such user",
                "name the user who runs the agent");
    }
}
