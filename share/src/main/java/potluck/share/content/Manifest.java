package potluck.share.content;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import potluck.platform.RawPaths;

/**
 * The whole of one bundle. Equal bundles encode to equal bytes, so the hash of those bytes names the bundle.
 *
 * @param directories every directory, each after its parent
 * @param links for each link, the directory of the bundle that it leads to
 */
public record Manifest(List<String> directories, List<Entry> files, SortedMap<String, String> links) {
    private static final int VERSION = 2;
    // A bundle without links keeps this format, and with it its name in caches.
    private static final int VERSION_WITHOUT_LINKS = 1;

    /**
     * One file.
     *
     * @param origin where a system file lies on the submitter, since a worker may have the same one; or empty
     */
    public record Entry(String path, Content content, boolean executable, String origin) {}

    public static final Manifest EMPTY = new Manifest(List.of(), List.of());

    public Manifest(List<String> directories, List<Entry> files) {
        this(directories, files, Collections.emptySortedMap());
    }

    /** What the link at {@code path} holds, or null if there is none. It is relative, so it works in any copy. */
    public @Nullable String linkText(String path) {
        String target = links.get(path);
        return target == null ? null : relative(path, target);
    }

    private static String relative(String link, String target) {
        String up = "../".repeat((int) link.chars().filter(c -> c == '/').count());
        return target.isEmpty() ? up + "." : up + target;
    }

    /** Makes the links in a copy that has the directories. */
    public void createLinks(Path root, Pulse pulse) throws IOException {
        for (Map.Entry<String, String> link : links.entrySet()) {
            pulse.beat();
            Files.createSymbolicLink(
                    RawPaths.resolve(root, link.getKey()), RawPaths.of(relative(link.getKey(), link.getValue())));
        }
    }

    public long bytes() {
        return files.stream().mapToLong(file -> file.content().size()).sum();
    }

    public int entryCount() {
        return directories.size() + files.size() + links.size();
    }

    public byte[] encode() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(links.isEmpty() ? VERSION_WITHOUT_LINKS : VERSION);
        out.writeInt(directories.size());
        out.writeInt(files.size());
        for (String directory : directories) out.writeUTF(directory);
        for (Entry file : files) {
            out.writeUTF(file.path());
            file.content().writeTo(out);
            out.writeBoolean(file.executable());
            out.writeUTF(file.origin());
        }
        if (!links.isEmpty()) out.writeInt(links.size());
        for (Map.Entry<String, String> link : links.entrySet()) {
            out.writeUTF(link.getKey());
            out.writeUTF(link.getValue());
        }
        return bytes.toByteArray();
    }

    /** Accepts only a tree that can be built: within the limits, no path twice, and every parent a directory. */
    public static Manifest decode(byte[] bytes) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        int version = in.readInt();
        if (version != VERSION && version != VERSION_WITHOUT_LINKS)
            throw Failures.otherVersion("the list of the job's files", version, VERSION);
        int directoryCount = in.readInt();
        int fileCount = in.readInt();
        if (directoryCount < 0 || fileCount < 0) throw new IOException("the manifest has a negative count");
        SizeLimits.require((long) directoryCount + fileCount, 0);

        Set<String> parents = new HashSet<>(Set.of(""));
        Set<String> taken = new HashSet<>();
        List<String> directories = new ArrayList<>();
        for (int i = 0; i < directoryCount; i++) {
            String path = readPath(in, parents, taken);
            directories.add(path);
            parents.add(path);
        }
        List<Entry> files = new ArrayList<>();
        for (int i = 0; i < fileCount; i++) {
            files.add(new Entry(readPath(in, parents, taken), Content.readFrom(in), in.readBoolean(), in.readUTF()));
        }
        SortedMap<String, String> links = new TreeMap<>();
        int linkCount = version == VERSION_WITHOUT_LINKS ? 0 : in.readInt();
        SizeLimits.require((long) directoryCount + fileCount + linkCount, 0);
        for (int i = 0; i < linkCount; i++) {
            String path = readPath(in, parents, taken);
            String target = in.readUTF();
            if (!parents.contains(target))
                throw new IOException("the link " + path + " leads to no directory of the bundle");
            links.put(path, target);
        }
        Manifest manifest = new Manifest(directories, files, links);
        SizeLimits.require(0, manifest.bytes());
        return manifest;
    }

    private static String readPath(DataInputStream in, Set<String> parents, Set<String> taken) throws IOException {
        String path = SafeNames.requireInside(in.readUTF());
        if (!parents.contains(SafeNames.parent(path)) || !taken.add(path)) {
            throw new IOException("the manifest is not a tree at " + path);
        }
        return path;
    }
}
