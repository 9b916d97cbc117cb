package potluck.protocol.job;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;

/**
 * What a worker shows a job at the paths that it has on the submitter. Paths are absolute, and have no link in them.
 *
 * @param live the directory that the ranks work in, if the job is live
 */
public record OwnPaths(@Nullable String live, @Nullable Software software) {
    public static final OwnPaths NONE = new OwnPaths(null, null);

    /** Each is a mount, which takes a little time to make. */
    public static final int MAX_TREES = 1000;

    private static final Pattern RESERVED = Pattern.compile("(?s)/(proc|sys|potluck|dev(?!/shm/))(/.*)?|(/var)?/tmp");

    /**
     * The submitter's software.
     *
     * @param trees the directories and files to show, read-only. The worker's own system is not shown.
     * @param links links on the way to them, with where they lead
     * @param home where the job gets an empty directory that it can write
     * @param key what the job's nodes tell each other when they ask for pieces
     */
    public record Software(
            List<String> trees,
            Map<String, String> links,
            @Nullable String home,
            String key) {
        public Software {
            if (trees.size() + links.size() > MAX_TREES
                    || !Stream.of(trees.stream(), links.keySet().stream(), Stream.ofNullable(home))
                            .flatMap(paths -> paths)
                            .allMatch(OwnPaths::canShow)
                    || links.values().stream().anyMatch(target -> target.isEmpty() || target.contains("\0")))
                throw new IllegalArgumentException("not a job's software");
        }
    }

    public OwnPaths {
        if (live != null && !canShow(live)) throw new IllegalArgumentException("not a live directory");
    }

    /** False for the root, for what a sandbox has of its own, and for a path that has another spelling too. */
    public static boolean canShow(String path) {
        byte[] bytes = RawText.encode(path);
        return path.startsWith("/")
                && !path.contains("\0")
                && RawText.decode(bytes, 0, bytes.length).equals(path)
                && Arrays.stream(path.substring(1).split("/", -1)).noneMatch(name -> name.matches("\\.{0,2}"))
                && !RESERVED.matcher(path).matches();
    }
}
