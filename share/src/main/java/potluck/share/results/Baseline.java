package potluck.share.results;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import potluck.core.Text;
import potluck.platform.RawPaths;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.Manifest;
import potluck.share.content.Pulse;
import potluck.share.content.SafeNames;
import potluck.share.content.SizeLimits;
import potluck.share.content.Stamp;

/** A working directory as it was before the job, to tell afterwards what the job did to it. */
public final class Baseline {
    private final Path root;
    private final Manifest manifest;
    private final Set<String> directories;
    private final Map<String, Content> contents = new HashMap<>();
    private final Map<String, Stamp> stamps = new HashMap<>();

    private Baseline(Path root, Manifest manifest) {
        this.root = root;
        this.manifest = manifest;
        this.directories = new HashSet<>(manifest.directories());
        manifest.files().forEach(file -> contents.put(file.path(), file.content()));
    }

    /** Of a fresh copy on a local disk, where a file with its old stamp need not be read. */
    public static Baseline ofScratch(Path root, Manifest manifest) throws IOException {
        Baseline baseline = new Baseline(root, manifest);
        for (Manifest.Entry file : manifest.files())
            baseline.stamps.put(file.path(), Stamp.of(RawPaths.resolve(root, file.path())));
        return baseline;
    }

    /** Of a directory that other machines write. An NFS client's stamps are stale, so every file is read. */
    public static Baseline ofShared(Path root, Manifest manifest) {
        return new Baseline(root, manifest);
    }

    /** Links are reported, never followed. */
    public void reportChanges(ChangeSink sink, Pulse pulse) throws IOException {
        Scan scan = new Scan(sink, pulse);
        scan.visit("", root);
        scan.reportDeleted();
    }

    private final class Scan {
        private final ChangeSink sink;
        private final Pulse pulse;
        private final Set<String> unseen = new HashSet<>(contents.keySet());
        private int count;
        private int remarks;
        private long bytes;
        private boolean full;

        Scan(ChangeSink sink, Pulse pulse) {
            this.sink = sink;
            this.pulse = pulse;
        }

        void visit(String path, Path file) throws IOException {
            pulse.beat();
            if (full) return;
            unseen.remove(path);
            Stamp stamp;
            List<String> children = List.of();
            InputStream content = null;
            try {
                stamp = Stamp.of(file);
                if (path.isEmpty() ? !stamp.isDirectory() : !SafeNames.isInside(path)) {
                    leaveBehind(path, path.isEmpty() ? "the job replaced its directory" : "its path is too long");
                    return;
                }
                if (stamp.equals(stamps.get(path))) return;
                if (stamp.isDirectory()) children = Disk.names(makeReadable(file, stamp, 0500), SizeLimits.MAX_RESULTS);
                if (stamp.isFile()) {
                    if (isUnchanged(path, makeReadable(file, stamp, 0400))) return;
                    content = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS);
                }
            } catch (FileSystemException e) {
                leaveBehind(path, Failures.describe(e));
                return;
            }
            if (content != null) sendFile(path, file, stamp, content);
            else if (stamp.isDirectory()) visitDirectory(path, file, children);
            else if (stamp.isLink()) sendLink(path, Files.readSymbolicLink(file));
            else if (admit(0)) sink.omitted(path, "it is " + stamp.specialKind());
        }

        void reportDeleted() throws IOException {
            for (String path : new TreeSet<>(unseen)) {
                pulse.beat();
                // The scan may have stopped short of it.
                if (Files.notExists(RawPaths.resolve(root, path), LinkOption.NOFOLLOW_LINKS))
                    remark(path, Remark.DELETED);
            }
        }

        private void remark(String path, Remark remark) throws IOException {
            if (++remarks <= SizeLimits.MAX_RESULTS) sink.remark(path, remark);
        }

        private void sendLink(String path, Path target) throws IOException {
            String text = RawPaths.text(target);
            if (!text.equals(manifest.linkText(path)) && admit(0)) sink.link(path, text);
        }

        private void visitDirectory(String path, Path directory, List<String> children) throws IOException {
            if (children.isEmpty() && !path.isEmpty() && !directories.contains(path) && admit(0)) {
                sink.emptyDirectory(path);
            }
            for (String child : children) visit(SafeNames.child(path, child), RawPaths.resolve(directory, child));
            if (children.size() > SizeLimits.MAX_RESULTS)
                leaveBehind(path, "it has too many files for all of them to come back");
        }

        private void sendFile(String path, Path file, Stamp stamp, InputStream content) throws IOException {
            try (content) {
                long size = Files.size(file);
                if (!admit(size)) return;
                sink.file(path, size, content);
                if (stamp.isExecutable()) remark(path, Remark.EXECUTABLE);
            }
        }

        private boolean isUnchanged(String path, Path file) throws IOException {
            Content before = contents.get(path);
            return before != null && before.isIn(file, pulse.watching(OutputStream.nullOutputStream()));
        }

        private void leaveBehind(String path, String reason) throws IOException {
            if (admit(0)) sink.leftBehind(path.isEmpty() ? "." : path, reason);
        }

        private boolean admit(long size) throws IOException {
            if (full) return false;
            bytes += size;
            if (++count <= SizeLimits.MAX_RESULTS && bytes <= SizeLimits.MAX_BYTES) return true;
            full = true;
            sink.leftBehind(
                    "the rest",
                    "a node sends back at most " + SizeLimits.MAX_RESULTS + " files and "
                            + Text.size(SizeLimits.MAX_BYTES));
            return false;
        }

        private Path makeReadable(Path file, Stamp stamp, int bits) throws IOException {
            if ((stamp.mode() & bits) != bits) Disk.chmod(file, (stamp.mode() & 0777) | bits);
            return file;
        }
    }
}
