package potluck.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import potluck.core.workspace.Places;
import potluck.platform.state.Home;
import potluck.protocol.job.OwnPaths;

/**
 * The places that one allocation has of its own on this node. Its ranks can leave links there, so nothing is ever mounted
 * in them.
 *
 * @param made the paths elsewhere that its ranks have made their own
 */
record NodeScratch(Path directory, Set<String> made) {
    private static final String TEMP = "tmp";
    private static final String VAR_TEMP = "var";
    private static final String CACHE = "cache";

    static NodeScratch in(Path directory) throws IOException {
        Home.makePrivate(directory);
        for (String name : List.of(TEMP, VAR_TEMP, CACHE)) Files.createDirectories(directory.resolve(name));
        return new NodeScratch(directory, ConcurrentHashMap.newKeySet());
    }

    Path temp() {
        return directory.resolve(TEMP);
    }

    /** The names of its directories, by the paths that they stand for. {@code home} is null on copies, whose whole home is the step's own. */
    static Map<String, String> places(@Nullable String home) {
        Map<String, String> places = new TreeMap<>(Map.of(Places.TEMP, TEMP, Places.VAR_TEMP, VAR_TEMP));
        if (home != null && OwnPaths.canShow(Places.cacheOf(home))) places.put(Places.cacheOf(home), CACHE);
        return places;
    }
}
