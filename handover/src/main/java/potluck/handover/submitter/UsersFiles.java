package potluck.handover.submitter;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.workspace.Access;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Permissions;
import potluck.core.workspace.Places;
import potluck.core.workspace.Rules;
import potluck.core.workspace.Subject;
import potluck.handover.files.TreeScan;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.protocol.job.OwnPaths;
import potluck.share.content.Stamp;
import potluck.share.serving.SoftwareTrees;

/** The part of a snapshot that is not the system: what some jobs may read, and the directories on the way to that. */
final class UsersFiles implements TreeScan.Selection {
    private record Job(Permissions rules, SoftwareTrees software) {}

    private final List<Job> jobs;
    private final List<String> tops = tops();
    // By directory, the names that lead to something of a job's.
    private final Map<String, Set<String>> ways = new HashMap<>();

    UsersFiles(List<JobReach> reaches) {
        jobs = reaches.stream()
                .map(reach -> new Job(reach.rules(), reach.software()))
                .toList();
        for (JobReach reach : reaches) {
            Permissions rules = reach.rules();
            Stream.of(
                            reach.permissions().stream().map(Permission::path).filter(rules::leadsToPermission),
                            reach.software().own().stream().map(RawPaths::text),
                            reach.ways().stream())
                    .flatMap(paths -> paths)
                    .forEach(this::addWay);
        }
        tops.forEach(this::addWay);
    }

    /** This machine's top directories and links that a deputy has too. */
    static List<String> tops() {
        return SystemFiles.list(Path.of("/")).stream()
                .filter(top -> !SoftwareFinder.isOfSystem(top) && (Files.isDirectory(top) || Files.isSymbolicLink(top)))
                .map(RawPaths::text)
                .filter(top -> OwnPaths.canShow(top) || top.equals(Places.TEMP))
                .toList();
    }

    private void addWay(String path) {
        if (path.equals("/") || !tops.contains(Places.entryTowards("/", path))) return;
        for (String at = path; !at.equals("/"); at = Places.parent(at))
            ways.computeIfAbsent(Places.parent(at), any -> new HashSet<>()).add(Places.name(at));
    }

    boolean mayRead(String path) {
        return jobs.stream()
                .anyMatch(job -> job.software().showsAsOwn(RawPaths.of(path))
                        || Rules.decide(job.rules(), Access.READ, Subject.at(path))
                                .permits());
    }

    @Override
    public Collection<String> names(String directory) {
        return mayRead(directory) ? TreeScan.Selection.super.names(directory) : ways.getOrDefault(directory, Set.of());
    }

    @Override
    public TreeScan.Choice choose(String path, Stamp stamp) {
        boolean isWay = !stamp.isFile()
                && ways.getOrDefault(Places.parent(path), Set.of()).contains(Places.name(path));
        return isWay || mayRead(path) ? TreeScan.Choice.TAKE : TreeScan.Choice.LEAVE;
    }
}
