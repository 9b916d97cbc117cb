package potluck.worker;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.workspace.Places;
import potluck.node.process.Sandbox;
import potluck.platform.RawPaths;
import potluck.protocol.job.OwnPaths;

/**
 * Lays out a sandbox as the submitter asks. Bubblewrap follows links while it does that, and can still reach the
 * volunteer's files. So it is never sent through a directory in which the submitter or a rank could have put a link.
 *
 * @param workspace where this node has the submitter's files, from the root
 * @param software where it has the submitter's software, from the root
 * @param direct where it has the job's directory over NFS, if it has
 * @param scratch the directory of the allocation's {@link NodeScratch}
 */
record SandboxView(
        OwnPaths paths,
        Path workspace,
        Path software,
        @Nullable Path direct,
        Path scratch) {
    /** Where the sandbox has the submitter's files or software, by place. */
    private SortedMap<String, Sandbox.Bind> submitters() {
        SortedMap<String, Sandbox.Bind> binds = new TreeMap<>();
        OwnPaths.Workspace files = paths.workspace();
        if (files != null) files.places().forEach(place -> binds.put(place, bind(workspace, place, true)));
        if (paths.software() != null)
            paths.software().trees().forEach(tree -> binds.put(tree, bind(software, tree, false)));
        if (files == null) return binds;
        if (direct != null) {
            binds.keySet().removeIf(place -> Places.isBeneath(place, files.directory()));
            binds.put(files.directory(), new Sandbox.Bind(direct, files.directory(), true));
        }
        // The mount then has the node's own files there too.
        for (String place : NodeScratch.places(files.home()).keySet()) {
            if (hasAtOrBeneath(binds.keySet(), place) && !isDirect(place))
                binds.putIfAbsent(place, bind(workspace, place, true));
        }
        return binds;
    }

    private boolean isDirect(String place) {
        return direct != null
                && paths.workspace() != null
                && Places.isAtOrBeneath(place, paths.workspace().directory());
    }

    private static Sandbox.Bind bind(Path root, String place, boolean writable) {
        return new Sandbox.Bind(RawPaths.resolve(root, place.substring(1)), place, writable);
    }

    private static boolean hasAtOrBeneath(Collection<String> places, String directory) {
        return places.stream().anyMatch(place -> Places.isAtOrBeneath(place, directory));
    }

    private Map<String, String> scratchPlaces() {
        return NodeScratch.places(
                paths.workspace() == null ? null : paths.workspace().home());
    }

    /** Every path that is mounted or mounted on. The file systems keep these, and all above them, free of links. */
    private Stream<String> mountPaths() {
        return Stream.of(
                        submitters().keySet().stream(),
                        scratchPlaces().keySet().stream(),
                        Stream.ofNullable(paths.workspace()).map(OwnPaths.Workspace::directory),
                        Stream.ofNullable(homeOfCopies()))
                .flatMap(each -> each);
    }

    private @Nullable String homeOfCopies() {
        return paths.workspace() == null && paths.software() != null
                ? paths.software().home()
                : null;
    }

    /** Relative to the root. */
    Set<String> fixedInWorkspace() {
        return mountPaths().map(path -> path.substring(1)).collect(Collectors.toSet());
    }

    /** The same, less those that the mount of software has nothing to do with. */
    Set<String> fixedInSoftware() {
        List<String> trees = Objects.requireNonNull(paths.software()).trees();
        return mountPaths()
                .filter(path -> trees.stream().anyMatch(tree -> Places.isAtOrBeneath(path, tree)))
                .map(path -> path.substring(1))
                .collect(Collectors.toSet());
    }

    /** Whether /tmp is in the mount, where no socket or named pipe can be made. */
    boolean servesTemp() {
        return submitters().containsKey(Places.TEMP);
    }

    Sandbox.View in(StepScratch step) throws IOException {
        SortedMap<String, Sandbox.Bind> binds = submitters();
        String home = homeOfCopies();
        if (home != null) binds.putIfAbsent(home, new Sandbox.Bind(step.home(), home, true));
        Map<String, String> links = links(Stream.concat(binds.keySet().stream(), scratchPlaces().keySet().stream())
                .toList());
        List<String> taken =
                Stream.concat(binds.keySet().stream(), links.keySet().stream()).toList();
        for (Map.Entry<String, String> each : scratchPlaces().entrySet()) {
            String place = each.getKey();
            if (binds.containsKey(place) || isDirect(place)) continue;
            Path source = hasAtOrBeneath(taken, place) ? step.newDirectory() : scratch.resolve(each.getValue());
            binds.put(place, new Sandbox.Bind(source, place, true));
        }
        // In the order of their paths, a directory comes before all that is beneath it.
        return new Sandbox.View(List.copyOf(binds.values()), links, paths.software() != null);
    }

    private Map<String, String> links(List<String> bound) {
        Map<String, String> links = new TreeMap<>();
        if (paths.software() != null) links.putAll(paths.software().links());
        if (paths.workspace() != null) links.putAll(paths.workspace().links());
        List<String> notOurs = Stream.concat(submitters().keySet().stream(), links.keySet().stream())
                .toList();
        links.keySet()
                .removeIf(link -> hasAtOrBeneath(bound, link)
                        || notOurs.stream().anyMatch(above -> Places.isBeneath(link, above)));
        return links;
    }
}
