package potluck.handover.files;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Text;
import potluck.core.workspace.Places;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.share.content.Content;
import potluck.share.content.SizeLimits;
import potluck.share.content.Stamp;

/** Lists a tree with its hashes. It reads only the files that have changed since the list was last made. */
public final class TreeScan {
    public enum Choice {
        TAKE,
        LEAVE,
        /** It is listed with no type, so that no other tree is the same there. */
        MARK
    }

    /** Which part of a machine's files is the tree. */
    public interface Selection {
        Choice choose(String path, Stamp stamp);

        /** Where that path of the tree is on this machine. */
        default Path place(String path) {
            return RawPaths.of(path);
        }

        /** Those that may be chosen in that directory. */
        default Collection<String> names(String directory) {
            return SystemFiles.list(place(directory)).stream()
                    .map(child -> RawPaths.text(child.getFileName()))
                    .toList();
        }
    }

    /** {@code digest} is the same for identical trees. */
    public record Summary(String digest, long bytes) {}

    private final Selection selection;
    private final TreeList.Reader earlier;
    private final TreeList.Writer out;
    private final LongConsumer progress;
    private long bytes;

    private TreeScan(Selection selection, TreeList.Reader earlier, TreeList.Writer out, LongConsumer progress) {
        this.selection = selection;
        this.earlier = earlier;
        this.out = out;
        this.progress = progress;
    }

    /** Replaces {@code list}. {@code progress} hears of each number of bytes that has been read, and may throw to end the scan. */
    public static Summary of(Selection selection, Path list, LongConsumer progress) throws IOException {
        try (TreeList.Reader earlier = new TreeList.Reader(list);
                TreeList.Writer out = new TreeList.Writer(list)) {
            TreeScan scan = new TreeScan(selection, earlier, out, progress);
            scan.directory("/");
            return new Summary(out.finish(), scan.bytes);
        }
    }

    /** What is at that path now. */
    public static @Nullable TreeEntry look(String path) throws IOException {
        Path file = RawPaths.of(path);
        return Files.exists(file, LinkOption.NOFOLLOW_LINKS)
                ? entryOf(path, file, Stamp.of(file), null, any -> {})
                : null;
    }

    private void directory(String directory) throws IOException {
        for (String name : new TreeSet<>(selection.names(directory))) {
            TreeEntry entry = entry(Places.child(directory, name));
            if (entry == null) continue;
            out.add(entry);
            bytes += entry.content().size();
            if (entry.isDirectory()) directory(entry.path());
        }
    }

    private @Nullable TreeEntry entry(String path) throws IOException {
        Path file = selection.place(path);
        try {
            Stamp stamp = Stamp.of(file);
            Choice choice = stamp.isFile() || stamp.isDirectory() || stamp.isLink()
                    ? selection.choose(path, stamp)
                    : Choice.LEAVE;
            if (choice == Choice.TAKE) return entryOf(path, file, stamp, earlier.seek(path), progress);
            return choice == Choice.MARK ? new TreeEntry(path, 0, 0, 0, TreeEntry.NOTHING, "") : null;
        } catch (NoSuchFileException | AccessDeniedException e) {
            // A program that the user ran could not read it either.
            return null;
        }
    }

    private static TreeEntry entryOf(
            String path, Path file, Stamp stamp, @Nullable TreeEntry before, LongConsumer progress) throws IOException {
        int mode = stamp.mode() & ~07000;
        if (!stamp.isFile())
            return new TreeEntry(
                    path,
                    mode,
                    0,
                    0,
                    TreeEntry.NOTHING,
                    stamp.isLink() ? RawPaths.text(Files.readSymbolicLink(file)) : "");
        if (before != null
                && before.changed() == stamp.changedNanos()
                && before.modified() == stamp.modifiedNanos()
                && before.mode() == mode
                && before.content().size() == stamp.size()) return before;
        if (stamp.size() > SizeLimits.MAX_BYTES)
            throw new IOException(path + " is larger than " + Text.size(SizeLimits.MAX_BYTES));
        long changed = stamp.settledBefore(Stamp.nowNanos()) ? stamp.changedNanos() : 0;
        try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
            Content content = Content.copy(in, OutputStream.nullOutputStream(), stamp.size());
            progress.accept(content.size());
            return new TreeEntry(path, mode, stamp.modifiedNanos(), changed, content, "");
        }
    }
}
