package potluck.handover.taker;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.RawText;
import potluck.core.workspace.Places;
import potluck.handover.files.PublicSystem;
import potluck.handover.files.TreeEntry;
import potluck.handover.files.TreeList;
import potluck.handover.files.TreeScan;
import potluck.handover.files.TreeWriter;
import potluck.handover.link.Wire;
import potluck.node.process.JobIdentity;
import potluck.node.process.Sandbox;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.share.content.Disk;
import potluck.share.content.Pulse;
import potluck.share.content.Stamp;

/**
 * A taker's copy of one submitter's system. The largest directories that this machine has just as the submitter does are not copied, but
 * shown from its own system.
 */
final class SystemCopy {
    // Each is a mount.
    private static final int MOST_SHOWN = 100;
    private static final long LEAST_SHOWN_BYTES = 1 << 20;
    private static final long BYTES_PER_ENTRY = 4096;

    private final Path root;
    private final Path wanted;
    private final Path present;
    private final Path coming;
    private final Path own;

    /** {@code own} lists this machine's system. */
    SystemCopy(Path directory, Path own) {
        this.own = own;
        root = directory.resolve("system");
        wanted = directory.resolve("lists/system");
        present = directory.resolve("lists/present");
        coming = directory.resolve("lists/coming");
    }

    /** Where the submitter's list is to go. */
    Path list() {
        return wanted;
    }

    Path place(String path) {
        return RawPaths.resolve(root, path.substring(1));
    }

    /** The directories that are the same on this machine and lie in no other such, with their sizes. */
    Map<String, Long> alike() throws IOException {
        // Each of these is given the taker's own files.
        Set<String> differing = new HashSet<>(Set.of("/", "/etc"));
        TreeList.compare(wanted, own, (path, theirs, ours) -> {
            // Nor is this node's potluck shown, which an upgrade would replace under the deputy.
            if (TreeEntry.identical(theirs, ours) && !path.startsWith(Sandbox.ROOT)) return;
            if (theirs != null && theirs.isDirectory()) differing.add(path);
            for (String above = Places.parent(path); differing.add(above); ) above = Places.parent(above);
        });
        Map<String, Long> alike = new HashMap<>();
        String current = "/dev";
        try (TreeList.Reader in = new TreeList.Reader(wanted)) {
            for (TreeEntry entry = in.take(); entry != null; entry = in.take()) {
                if (entry.isDirectory()
                        && !differing.contains(entry.path())
                        && differing.contains(Places.parent(entry.path()))) current = entry.path();
                if (Places.isAtOrBeneath(entry.path(), current))
                    alike.merge(current, entry.content().size() + BYTES_PER_ENTRY, Long::sum);
            }
        }
        return alike;
    }

    static List<String> largestOf(Map<String, Long> alike) {
        return alike.entrySet().stream()
                .filter(each -> each.getValue() >= LEAST_SHOWN_BYTES)
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .limit(MOST_SHOWN)
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** What the copy will take in all, what it lacks, and the paths that are to go. */
    record Plan(long bytes, long newBytes, List<String> going) {}

    Plan plan(Set<String> shown) throws IOException {
        Home.makePrivate(root);
        TreeScan.of(
                new TreeScan.Selection() {
                    @Override
                    public TreeScan.Choice choose(String path, Stamp stamp) {
                        return PublicSystem.isOfMachine(path) ? TreeScan.Choice.LEAVE : TreeScan.Choice.TAKE;
                    }

                    @Override
                    public Path place(String path) {
                        return SystemCopy.this.place(path);
                    }
                },
                present,
                any -> {});
        try (TreeList.Writer out = new TreeList.Writer(coming)) {
            Planner planner = new Planner(shown, out);
            TreeList.compare(wanted, present, planner);
            out.finish();
            return new Plan(planner.bytes, planner.newBytes, planner.going);
        }
    }

    private static final class Planner implements TreeList.PairVisitor {
        final List<String> going = new ArrayList<>();
        long bytes;
        long newBytes;
        private final Set<String> shown;
        private final TreeList.Writer out;
        private final Deque<String> directories = new ArrayDeque<>(List.of("/"));
        private String skipped = "/dev";

        Planner(Set<String> shown, TreeList.Writer out) {
            this.shown = shown;
            this.out = out;
        }

        @Override
        public void visit(String path, @Nullable TreeEntry listed, @Nullable TreeEntry present) throws IOException {
            TreeEntry wanted = Places.isBeneath(path, skipped) ? null : listed;
            boolean isReplaced = present != null && (wanted == null || wanted.isDirectory() != present.isDirectory());
            if (isReplaced && (going.isEmpty() || !Places.isBeneath(path, going.get(going.size() - 1))))
                going.add(path);
            if (wanted == null) return;
            while (!Places.isBeneath(path, directories.element())) directories.pop();
            // Otherwise a link of the submitter's could lead this node to write anywhere.
            if (!directories.element().equals(Places.parent(path)) || PublicSystem.isOfMachine(path))
                throw new ProtocolException(path + " has no place in a system");
            if (wanted.isDirectory()) directories.push(path);
            if (shown.contains(path)) skipped = path;
            bytes += wanted.content().size();
            if (TreeEntry.identical(wanted, present)) return;
            newBytes += wanted.content().size();
            out.add(wanted);
        }
    }

    void update(Plan plan, Wire submitter, Supply.Finder cache) throws IOException {
        PublicSystem system = PublicSystem.ofTaker(List.of());
        Supply supply = new Supply(coming, until -> {
            TreeList.Reader ours = until.add(new TreeList.Reader(own));
            return file -> {
                TreeEntry same = ours.seek(file.path());
                return same != null && same.content().equals(file.content())
                        ? Optional.of(List.of(system.place(file.path())))
                        : cache.find(file);
            };
        });
        for (String path : plan.going()) Disk.delete(place(path), Pulse.NONE);
        supply.deliver(submitter, (entry, bytes) -> TreeWriter.put(place(entry.path()), entry, bytes));
        TreeWriter.sync(root);
    }

    /** Gives it the files that make it this machine. */
    void settle(JobIdentity identity) throws IOException {
        if (!Files.isDirectory(place("/etc"), LinkOption.NOFOLLOW_LINKS))
            throw new IOException("the submitter's system has no /etc");
        for (String name : Sandbox.OWN_IN_ETC) {
            Path file = place("/etc/" + name);
            Files.write(
                    file,
                    RawText.encode(
                            name.equals("passwd") ? identity.accounts() : SystemFiles.read("/etc/" + name) + "\n"));
            Disk.chmod(file, 0644);
        }
    }

    /** What a sandbox is built of, with {@code shown} from this machine. */
    Sandbox.View view(List<String> shown) throws IOException {
        List<Sandbox.Bind> binds = new ArrayList<>();
        Map<String, String> links = new TreeMap<>();
        for (String top : Stream.concat(
                        SoftwareFinder.SYSTEM.stream(), Stream.of(PublicSystem.INSTALLATION, PublicSystem.JAVA))
                .toList()) {
            if (!RawPaths.real(place(Places.parent(top))).startsWith(RawPaths.real(root)))
                throw new IOException(top + " lies beneath a link");
            if (Files.isDirectory(place(top), LinkOption.NOFOLLOW_LINKS))
                binds.add(new Sandbox.Bind(place(top), top, false));
            else if (Files.isSymbolicLink(place(top)))
                links.put(top, RawPaths.text(Files.readSymbolicLink(place(top))));
        }
        shown.forEach(path -> binds.add(new Sandbox.Bind(RawPaths.of(path), path, false)));
        return new Sandbox.View(binds, links, true);
    }
}
