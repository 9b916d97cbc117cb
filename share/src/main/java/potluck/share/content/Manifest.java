package potluck.share.content;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The whole of one bundle. Equal bundles encode to equal bytes, so the hash of those bytes names the bundle.
 *
 * @param directories every directory, each after its parent
 */
public record Manifest(List<String> directories, List<Entry> files) {
    private static final int VERSION = 1;

    /**
     * One file.
     *
     * @param origin where a system file lies on the submitter, since a worker may have the same one; or empty
     */
    public record Entry(String path, Content content, boolean executable, String origin) {}

    public static final Manifest EMPTY = new Manifest(List.of(), List.of());

    public long bytes() {
        return files.stream().mapToLong(file -> file.content().size()).sum();
    }

    public int entryCount() {
        return directories.size() + files.size();
    }

    public byte[] encode() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(VERSION);
        out.writeInt(directories.size());
        out.writeInt(files.size());
        for (String directory : directories) out.writeUTF(directory);
        for (Entry file : files) {
            out.writeUTF(file.path());
            file.content().writeTo(out);
            out.writeBoolean(file.executable());
            out.writeUTF(file.origin());
        }
        return bytes.toByteArray();
    }

    /** Accepts only a tree that can be built: within the limits, no path twice, and every parent a directory. */
    public static Manifest decode(byte[] bytes) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        int version = in.readInt();
        if (version != VERSION) throw Failures.otherVersion("the list of the job's files", version, VERSION);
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
        Manifest manifest = new Manifest(directories, files);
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
