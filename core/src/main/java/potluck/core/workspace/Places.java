package potluck.core.workspace;

import java.util.List;

/** Absolute paths as text, and the places that every node has of its own. */
public final class Places {
    public static final String TEMP = "/tmp";
    public static final String VAR_TEMP = "/var/tmp";
    public static final String SHARED_MEMORY = "/dev/shm";

    private Places() {}

    public static String cacheOf(String home) {
        return child(home, ".cache");
    }

    public static List<String> scratch(String home) {
        return List.of(cacheOf(home), TEMP, VAR_TEMP, SHARED_MEMORY);
    }

    /** The root is its own. */
    public static String parent(String path) {
        return path.substring(0, Math.max(1, path.lastIndexOf('/')));
    }

    public static String name(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    public static String child(String directory, String name) {
        return directory.equals("/") ? "/" + name : directory + "/" + name;
    }

    public static boolean isBeneath(String path, String directory) {
        return path.length() > directory.length()
                && path.startsWith(directory)
                && (directory.equals("/") || path.charAt(directory.length()) == '/');
    }

    public static boolean isAtOrBeneath(String path, String directory) {
        return path.equals(directory) || isBeneath(path, directory);
    }

    /** The entry of {@code directory} that leads to {@code path}, which lies beneath it. */
    public static String entryTowards(String directory, String path) {
        int end = path.indexOf('/', directory.length() + 1);
        return end < 0 ? path : path.substring(0, end);
    }

    /** As the user would type it. */
    public static String shown(String path, String home) {
        return !home.equals("/") && isAtOrBeneath(path, home) ? "~" + path.substring(home.length()) : path;
    }
}
