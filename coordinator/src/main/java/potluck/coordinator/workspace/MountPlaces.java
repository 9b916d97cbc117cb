package potluck.coordinator.workspace;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Permissions;
import potluck.core.workspace.Places;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.JobSpec;

/** Chooses the directories at which a worker's sandbox shows this machine's files. The system comes from the mount of software. */
public final class MountPlaces {
    private static final Set<Permission.Kind> ANY =
            EnumSet.complementOf(EnumSet.of(Permission.Kind.DENIED, Permission.Kind.DECLINED, Permission.Kind.SECRET));
    private static final Set<Permission.Kind> WRITTEN =
            EnumSet.of(Permission.Kind.DIRECTORY, Permission.Kind.LIVE, Permission.Kind.WRITE, Permission.Kind.WAY);
    // It holds a machine's own sockets and locks, and on some systems its removable disks.
    private static final String RUN = "/run";

    private MountPlaces() {}

    public static OwnPaths.Workspace of(JobSpec.Sharing sharing, Path directory, Permissions permissions) {
        NavigableSet<String> places = new TreeSet<>();
        Map<String, String> links = new TreeMap<>();
        for (Path top : SystemFiles.list(Path.of("/"))) {
            String path = RawPaths.text(top);
            if (!OwnPaths.canShow(path) || SoftwareFinder.isOfSystem(top) || path.equals(RUN)) continue;
            try {
                if (Files.isSymbolicLink(top)) links.put(path, RawPaths.text(Files.readSymbolicLink(top)));
                else if (Files.isDirectory(top) && Files.isExecutable(top)) places.add(path);
            } catch (IOException e) {
                // It has just gone.
            }
        }
        Places.scratch(permissions.home()).stream()
                .filter(place -> !place.equals(Places.SHARED_MEMORY) && permissions.leadsToPermission(place))
                .forEach(places::add);

        Stream<String> entries = Stream.concat(Stream.of(RUN + "/media"), permissions.pathsOf(ANY).stream())
                .flatMap(path -> Stream.of(RUN, Places.SHARED_MEMORY)
                        .filter(above -> Places.isBeneath(path, above))
                        .map(above -> Places.entryTowards(above, path)));
        Stream<String> inSystem =
                permissions.pathsOf(WRITTEN).stream().filter(path -> SoftwareFinder.isUsersInSystem(RawPaths.of(path)));
        Stream.concat(entries, inSystem)
                .filter(path -> Files.isDirectory(RawPaths.of(path), LinkOption.NOFOLLOW_LINKS))
                .forEach(places::add);
        return new OwnPaths.Workspace(
                sharing, RawPaths.text(directory), permissions.home(), List.copyOf(places), links);
    }
}
