package potluck.share;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import potluck.share.content.Disk;
import potluck.share.content.Pulse;
import potluck.share.content.SafeNames;
import potluck.share.mount.JobDirectory;

/** The directories of an agent's cache. The name of their parent is the version of their format. */
record CacheLayout(Path root) {
    /** Makes the directories, and empties those whose contents mean nothing after a restart. */
    static CacheLayout prepare(Path cacheDir) throws IOException {
        CacheLayout layout = new CacheLayout(cacheDir.resolve("v1"));
        Disk.chmod(Files.createDirectories(layout.root), 0700);
        for (Path left : Disk.list(Files.createDirectories(layout.scratch()))) {
            if (!Files.exists(left.resolve(JobNote.NAME))) Disk.deleteQuietly(left);
        }
        // A job that has outlived its agent still runs from its trees.
        if (Disk.list(layout.scratch()).isEmpty()) Disk.deleteQuietly(layout.trees());
        Files.createDirectories(layout.trees());
        Files.createDirectories(layout.owed());
        JobDirectory.sweep(Files.createDirectories(layout.jobs()), Pulse.NONE);
        Files.createDirectories(layout.shared());
        return layout;
    }

    Path store() {
        return root.resolve("store");
    }

    Path trees() {
        return root.resolve("trees");
    }

    Path scratch() {
        return root.resolve("scratch");
    }

    /** The notes of those of the kept results that are yet to be delivered. */
    Path owed() {
        return root.resolve("owed");
    }

    Path kept() {
        return root.resolve("kept");
    }

    /** For {@code --shared-dir} on a node that has no share. */
    Path shared() {
        return root.resolve("shared");
    }

    Path jobs() {
        return root.resolve("jobs");
    }

    /** The name of this agent's directory on any share. It is random, because hostnames and user ids repeat. */
    String areaName() throws IOException {
        Path file = root.resolve("area");
        if (Files.exists(file)) {
            String name = new String(Disk.readAtMost(file, 64), StandardCharsets.US_ASCII);
            if (name.matches("potluck-[0-9a-f]{16}")) return name;
        }
        String name = "potluck-" + SafeNames.unique();
        Files.move(Files.writeString(scratch().resolve("area"), name), file, StandardCopyOption.ATOMIC_MOVE);
        return name;
    }
}
