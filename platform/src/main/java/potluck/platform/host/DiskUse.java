package potluck.platform.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** How much a tree of files holds. */
public final class DiskUse {
    private static final long LEAST_PER_ENTRY = 512;
    private static final int MAX_DEPTH = 256;

    private DiskUse() {}

    /** Follows no link, and passes over what vanishes meanwhile. */
    public static long of(Path root) {
        return of(root, 0);
    }

    /** Files that were in {@code tree}'s file system, have been deleted, and live on since the processes have them open. */
    public static long ofUnlinked(List<Long> pids, Path tree) {
        Object device = unix(tree).get("dev");
        Map<Object, Long> sizes = new HashMap<>();
        for (long pid : pids) {
            for (Path descriptor : SystemFiles.list(Path.of("/proc/" + pid + "/fd"))) {
                // A look at any other might have to wait for the network.
                Map<String, Object> file =
                        isUnlinked(descriptor) && !mayBeServedByAgent(pid, descriptor) ? unix(descriptor) : Map.of();
                if (file.get("size") instanceof Long size
                        && Objects.equals(file.get("nlink"), 0)
                        && Objects.equals(file.get("dev"), device)) sizes.put(file.get("ino"), size);
            }
        }
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }

    private static boolean isUnlinked(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString().endsWith(" (deleted)");
        } catch (IOException e) {
            return false;
        }
    }

    /** An agent that ended while it waited for its own answer could never finish dying, and would block its successor. */
    private static boolean mayBeServedByAgent(long pid, Path descriptor) {
        String info = SystemFiles.read("/proc/" + pid + "/fdinfo/" + descriptor.getFileName());
        String mount = SystemFiles.field(info, "mnt_id:") + " ";
        return SystemFiles.read("/proc/" + pid + "/mountinfo")
                .lines()
                .noneMatch(line -> line.startsWith(mount) && !line.contains(" - fuse.potluck "));
    }

    private static Map<String, Object> unix(Path path) {
        try {
            return Files.readAttributes(path, "unix:dev,ino,nlink,size");
        } catch (IOException e) {
            return Map.of();
        }
    }

    private static long of(Path path, int depth) {
        try {
            BasicFileAttributes attributes =
                    Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            if (!attributes.isDirectory() || depth == MAX_DEPTH) return Math.max(attributes.size(), LEAST_PER_ENTRY);

            return LEAST_PER_ENTRY
                    + SystemFiles.list(path).stream()
                            .mapToLong(child -> of(child, depth + 1))
                            .sum();
        } catch (IOException e) {
            return 0;
        }
    }
}
