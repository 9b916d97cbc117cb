package potluck.worker;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.node.process.Sandbox;
import potluck.platform.RawPaths;
import potluck.protocol.job.OwnPaths;

/**
 * Lays out a sandbox as the submitter asks. Bubblewrap follows links while it does that, and can still reach the
 * volunteer's files. So it is never sent through a directory in which the submitter could have a link.
 *
 * @param work where this node has the directory that the ranks work in
 * @param software where it has the submitter's root
 */
record SandboxView(OwnPaths paths, Path work, boolean workIsOnNfs, Path software) {
    private static final String VAR_TMP = "/var/tmp";

    /** Relative to {@code directory}, which is empty for the root. The file systems keep these free of links. */
    static Set<String> mountPointsBeneath(String directory, OwnPaths paths) {
        Stream<String> ofSoftware = Stream.ofNullable(paths.software())
                .flatMap(each -> Stream.concat(each.trees().stream(), Stream.ofNullable(each.home())));
        return Stream.concat(ofSoftware, Stream.concat(Stream.of(VAR_TMP), Stream.ofNullable(paths.live())))
                .filter(path -> isBeneath(path, directory))
                .map(path -> path.substring(directory.length() + 1))
                .collect(Collectors.toSet());
    }

    private static boolean isBeneath(String path, @Nullable String directory) {
        return directory != null && path.startsWith(directory + "/");
    }

    Sandbox.View in(StepScratch step) {
        String live = paths.live();
        OwnPaths.Software shown = paths.software();
        Map<String, Sandbox.Bind> binds = new TreeMap<>();
        Map<String, String> links = new TreeMap<>();
        binds.put(VAR_TMP, new Sandbox.Bind(step.varTemp(), VAR_TMP, true));
        if (shown != null) {
            if (shown.home() != null) binds.put(shown.home(), new Sandbox.Bind(step.home(), shown.home(), true));
            for (String tree : shown.trees())
                binds.put(tree, new Sandbox.Bind(RawPaths.resolve(software, tree.substring(1)), tree, false));
            List<String> notOurs = Stream.of(
                            shown.trees().stream(), shown.links().keySet().stream(), Stream.ofNullable(live))
                    .flatMap(each -> each)
                    .toList();
            links.putAll(shown.links());
            links.keySet().removeIf(link -> notOurs.stream().anyMatch(above -> isBeneath(link, above)));
        }
        if (workIsOnNfs) binds.keySet().removeIf(path -> isBeneath(path, live));
        if (live != null) binds.put(live, new Sandbox.Bind(work, live, true));
        // In the order of their paths, a directory comes before all that is beneath it.
        return new Sandbox.View(step.temp(), List.copyOf(binds.values()), links, shown != null);
    }
}
