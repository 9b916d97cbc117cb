package potluck.share.content;

import java.io.IOException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.core.Text;

/** The rules that keep a name from a peer inside the directory it is resolved against. */
public final class SafeNames {
    private static final int MAX_PATH_BYTES = 3000;
    // Trees are walked by recursion, on threads with small stacks.
    private static final int MAX_DEPTH = 400;
    private static final int MAX_NODE_NAME_CHARS = 64;
    private static final Pattern WORD = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_.-]{0,127}");
    private static final SecureRandom RANDOM = new SecureRandom();

    private SafeNames() {}

    /** Whether {@code path} is relative, has one spelling only, and never climbs. */
    public static boolean isInside(String path) {
        byte[] bytes = RawText.encode(path);
        if (path.indexOf('\0') >= 0
                || bytes.length > MAX_PATH_BYTES
                || !RawText.decode(bytes, 0, bytes.length).equals(path)) return false;
        String[] parts = path.split("/", -1);
        for (String part : parts) {
            if (part.isEmpty() || part.equals(".") || part.equals("..")) return false;
        }
        return parts.length <= MAX_DEPTH;
    }

    public static String requireInside(String path) throws IOException {
        if (!isInside(path)) throw new IOException("not a path inside the job's directory: " + Text.printable(path));
        return path;
    }

    /** Whether {@code name} is one plain component of a path. */
    public static boolean isWord(@Nullable String name) {
        return name != null && WORD.matcher(name).matches();
    }

    public static void requireWord(String what, @Nullable String name) {
        if (!isWord(name)) {
            throw new IllegalArgumentException("not a " + what + ": " + Text.printable(String.valueOf(name)));
        }
    }

    /** The empty string for a path with one component. */
    public static String parent(String path) {
        return path.substring(0, Math.max(0, path.lastIndexOf('/')));
    }

    public static String child(String parent, String name) {
        return parent.isEmpty() ? name : parent + "/" + name;
    }

    /** A directory's name for a node, which chooses its own. */
    public static String ofNode(String nodeName) {
        String name = nodeName.replaceAll("[^A-Za-z0-9_.@+-]", "_");
        name = name.substring(0, Math.min(name.length(), MAX_NODE_NAME_CHARS));
        return name.isEmpty() || name.startsWith(".") ? "_" + name : name;
    }

    /** Sixteen digits that were never used before. */
    public static String unique() {
        return HexFormat.of().toHexDigits(RANDOM.nextLong());
    }
}
