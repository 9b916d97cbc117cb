package potluck.handover.files;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.workspace.Names;
import potluck.core.workspace.Places;
import potluck.node.process.Sandbox;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.share.content.Stamp;

/** What every user may read of this machine's system, less what makes the machine itself. */
public final class PublicSystem implements TreeScan.Selection {
    /** Where a deputy has its submitter's potluck, and that one's Java, unless they are part of the system. */
    public static final String INSTALLATION = Sandbox.ROOT + "/installation";

    public static final String JAVA = Sandbox.ROOT + "/java";

    private static final int OTHERS_READ = 04;
    private static final int OTHERS_ENTER = 01;

    private final Set<String> secrets;
    private final Map<String, Path> extras = new HashMap<>();
    private final boolean marks;

    private PublicSystem(List<Path> secrets, boolean marks) {
        this.secrets = secrets.stream().map(RawPaths::text).collect(Collectors.toSet());
        this.marks = marks;
        if (installation().equals(INSTALLATION)) extras.put(INSTALLATION, RawPaths.real(Home.installation()));
        if (javaHome().equals(JAVA)) extras.put(JAVA, ownJava());
    }

    /** With all that an agent needs to run in it. */
    public static PublicSystem ofSubmitter(List<Path> secrets) {
        return new PublicSystem(secrets, false);
    }

    /** It marks what this user can read and others cannot, so that no directory with such a file is shown to a deputy. */
    public static PublicSystem ofTaker(List<Path> secrets) {
        return new PublicSystem(secrets, true);
    }

    private static Path ownJava() {
        return RawPaths.real(Path.of(System.getProperty("java.home")));
    }

    private static boolean isPartOfIt(Path real) {
        return SoftwareFinder.isOfSystem(real) && SoftwareFinder.isPublic(real);
    }

    /** As a deputy of this node has it. */
    public static String installation() {
        Path real = RawPaths.real(Home.installation());
        return isPartOfIt(real) ? RawPaths.text(real) : INSTALLATION;
    }

    public static String javaHome() {
        if (ownJava().startsWith(RawPaths.real(Home.installation()))) return installation() + "/runtime";
        return isPartOfIt(ownJava()) ? RawPaths.text(ownJava()) : JAVA;
    }

    /** Whether a deputy has the taker's file there. */
    public static boolean isOfMachine(String path) {
        return path.startsWith("/etc/") && Sandbox.OWN_IN_ETC.contains(path.substring("/etc/".length()));
    }

    @Override
    public Path place(String path) {
        if (!path.startsWith(Sandbox.ROOT)) return RawPaths.of(path);
        for (Map.Entry<String, Path> extra : extras.entrySet()) {
            if (Places.isAtOrBeneath(path, extra.getKey()))
                return RawPaths.of(RawPaths.text(extra.getValue())
                        + path.substring(extra.getKey().length()));
        }
        return Path.of("/");
    }

    @Override
    public Collection<String> names(String directory) {
        if (directory.equals("/"))
            return Stream.concat(SoftwareFinder.SYSTEM.stream(), Stream.of(Sandbox.ROOT))
                    .map(Places::name)
                    .toList();
        return directory.equals(Sandbox.ROOT)
                ? extras.keySet().stream().map(Places::name).toList()
                : TreeScan.Selection.super.names(directory);
    }

    @Override
    public TreeScan.Choice choose(String path, Stamp stamp) {
        // Each machine makes its own archive of classes, which would take longer to send than it saves.
        if (path.startsWith(Sandbox.ROOT)) return path.endsWith(".jsa") ? TreeScan.Choice.LEAVE : TreeScan.Choice.TAKE;
        if (isOfMachine(path)) return TreeScan.Choice.LEAVE;
        int needed = stamp.isDirectory() ? OTHERS_READ | OTHERS_ENTER : OTHERS_READ;
        if ((stamp.mode() & needed) == needed && !Names.isStore(Places.name(path)) && !secrets.contains(path))
            return TreeScan.Choice.TAKE;
        return marks && (Files.isReadable(place(path)) || Files.isExecutable(place(path)))
                ? TreeScan.Choice.MARK
                : TreeScan.Choice.LEAVE;
    }
}
