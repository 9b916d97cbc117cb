package potluck.protocol.job;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.core.workspace.Places;
import potluck.protocol.spec.JobSpec;

/**
 * What a worker shows a job at the paths that it has on the submitter. Paths are absolute, and have no link in them.
 *
 * @param workspace null if the ranks work in copies
 */
public record OwnPaths(
        @Nullable Workspace workspace, @Nullable Software software) {
    public static final OwnPaths NONE = new OwnPaths(null, null);

    /** Each is a mount, which takes a little time to make. */
    public static final int MAX_TREES = 1000;

    private static final Pattern RESERVED = Pattern.compile("(?s)/(proc|sys|potluck|dev(?!/shm/))(/.*)?|(/var)?/tmp");

    /**
     * The submitter's software.
     *
     * @param trees the directories and files to show, read-only. The worker's own system is not shown.
     * @param links links on the way to them, with where they lead
     * @param home where a job on copies gets an empty directory that it can write
     * @param key what the job's nodes tell each other when they ask for pieces
     * @param version the same for a later job only if all that workers were told of this software still holds
     */
    public record Software(
            List<String> trees,
            Map<String, String> links,
            @Nullable String home,
            String key,
            String version) {
        public Software {
            if (trees.size() + links.size() > MAX_TREES
                    || !Stream.of(trees.stream(), links.keySet().stream(), Stream.ofNullable(home))
                            .flatMap(paths -> paths)
                            .allMatch(OwnPaths::canShow)
                    || links.values().stream().anyMatch(target -> target.isEmpty() || target.contains("\0")))
                throw new IllegalArgumentException("not a job's software");
        }
    }

    /**
     * The submitter's files.
     *
     * @param directory the job's
     * @param places the directories at which the sandbox shows them
     * @param links those of the submitter's root, with where they lead
     */
    public record Workspace(
            JobSpec.Sharing sharing, String directory, String home, List<String> places, Map<String, String> links) {
        public Workspace {
            if (places.size() + links.size() > MAX_TREES
                    || !Stream.of(directory, home).allMatch(path -> path.equals("/") || isPlain(path))
                    || !places.stream()
                            .allMatch(place ->
                                    canShow(place) || place.equals(Places.TEMP) || place.equals(Places.VAR_TEMP))
                    || !links.keySet().stream().allMatch(link -> canShow(link) && link.lastIndexOf('/') == 0)
                    || links.values().stream().anyMatch(target -> target.isEmpty() || target.contains("\0"))
                    || (sharing != JobSpec.Sharing.WORKSPACE && !canShow(directory)))
                throw new IllegalArgumentException("not a job's workspace");
        }
    }

    /** Whether nothing that the ranks write waits on the worker. */
    public boolean leavesNoResults() {
        return workspace != null && workspace.sharing() != JobSpec.Sharing.SHARED_DIRECTORY;
    }

    /** False for the root, for what a sandbox has of its own, and for a path that has another spelling too. */
    public static boolean canShow(String path) {
        return isPlain(path) && !RESERVED.matcher(path).matches();
    }

    private static boolean isPlain(String path) {
        byte[] bytes = RawText.encode(path);
        return path.startsWith("/")
                && !path.contains("\0")
                && RawText.decode(bytes, 0, bytes.length).equals(path)
                && Arrays.stream(path.substring(1).split("/", -1)).noneMatch(name -> name.matches("\\.{0,2}"));
    }
}
