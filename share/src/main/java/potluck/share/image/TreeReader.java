package potluck.share.image;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import potluck.core.workspace.Names;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.share.content.SafeNames;
import potluck.share.content.Stamp;

/** Makes an image of a directory, whose files stay where they are. It leaves out what other people's machines must not read. */
final class TreeReader {
    private static final Set<String> NEVER_SHOWN = Set.of("proc", "sys", "dev", "run", "tmp", "var/tmp");
    private static final int OTHERS_READ = 04;
    private static final int OTHERS_ENTER = 01;

    private final Path source;
    private final List<String> tops;
    private final List<Path> secrets;
    private final @Nullable ImageFiles earlier;
    private final ImageWriter writer;

    /** With {@code tops}, it has only those, and of them only what every user may read. {@code earlier} is an image of the same directory. */
    TreeReader(Path source, List<String> tops, List<Path> secrets, @Nullable ImageFiles earlier, ImageWriter writer) {
        this.source = source;
        this.tops = tops;
        this.secrets = secrets;
        this.earlier = earlier;
        this.writer = writer;
    }

    ImageEntry read() throws IOException {
        return directory("", "", source, 0);
    }

    private ImageEntry directory(String path, String name, Path directory, long modified) throws IOException {
        List<ImageEntry> entries = new ArrayList<>();
        for (Path child : SystemFiles.list(directory)) {
            try {
                ImageEntry entry = entry(path, RawPaths.text(child.getFileName()), child);
                if (entry != null) entries.add(entry);
            } catch (NoSuchFileException | AccessDeniedException e) {
                // A program that the user ran there could not read it either.
            }
        }
        return writer.directory(name, modified, entries);
    }

    private @Nullable ImageEntry entry(String parent, String name, Path file) throws IOException {
        String path = SafeNames.child(parent, name);
        if (NEVER_SHOWN.contains(path)
                || Names.isStore(name)
                || secrets.contains(file)
                || (parent.isEmpty() && !tops.isEmpty() && !tops.contains(name))) return null;
        Stamp stamp = Stamp.of(file);
        if (stamp.isLink())
            return writer.link(name, stamp.modifiedNanos(), RawPaths.text(Files.readSymbolicLink(file)));
        int needed = stamp.isDirectory() ? OTHERS_READ | OTHERS_ENTER : OTHERS_READ;
        if ((!tops.isEmpty() || path.startsWith("etc/")) && (stamp.mode() & needed) != needed) return null;
        if (stamp.isDirectory()) return directory(path, name, file, stamp.modifiedNanos());
        return stamp.isFile()
                ? writer.fileInSource(name, file, stamp, earlier == null ? null : earlier.find(path))
                : null;
    }
}
