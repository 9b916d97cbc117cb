package potluck.share.content;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Function;
import potluck.platform.RawPaths;

/** Writes a bundle out as files of their own, which share no inode with their source. */
public enum TreeCopy {
    /** On the local disk, for one job to work in. */
    SCRATCH(0755, 0644),
    /** On a mount, for every user to read. */
    PUBLISHED(0755, 0444),
    /** On a mount, for every user to write: the nodes of a job have different user ids. */
    SHARED(0777, 0666);

    /** An NFS client keeps writes until the file is closed, and one long flush would look like a hang. */
    private static final int FLUSH_BYTES = 16 << 20;

    private final int directoryMode;
    private final int fileMode;

    TreeCopy(int directoryMode, int fileMode) {
        this.directoryMode = directoryMode;
        this.fileMode = fileMode;
    }

    /** Creates {@code root}. Each file is read from where {@code source} says it lies. */
    public void write(Manifest manifest, Function<Manifest.Entry, Path> source, Path root, Pulse pulse)
            throws IOException {
        Disk.createDirectory(root, directoryMode);
        for (String directory : manifest.directories()) {
            pulse.beat();
            Disk.createDirectory(RawPaths.resolve(root, directory), directoryMode);
        }
        manifest.createLinks(root, pulse);
        for (Manifest.Entry file : manifest.files()) {
            pulse.beat();
            Path target = RawPaths.resolve(root, file.path());
            copy(source.apply(file), target, file.content().size(), pulse);
            Disk.seal(target, file.executable() ? fileMode | 0111 : fileMode);
        }
    }

    private void copy(Path source, Path target, long size, Pulse pulse) throws IOException {
        Stamp found = Stamp.of(source);
        if (!found.isFile() || found.size() != size) throw new IOException(source + " is not what the manifest says");
        try (FileChannel from = FileChannel.open(source);
                FileChannel to = FileChannel.open(target, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            for (long done = 0, flushed = 0; done < size; ) {
                if (size > Content.PIECE_BYTES) pulse.beatBeforeBulk();
                long count = from.transferTo(done, Math.min(size - done, 4L * Content.PIECE_BYTES), to);
                if (count <= 0) throw new IOException(source + " ends early");
                done += count;
                if (this != SCRATCH && done - flushed >= FLUSH_BYTES) {
                    to.force(false);
                    flushed = done;
                }
            }
        }
    }
}
