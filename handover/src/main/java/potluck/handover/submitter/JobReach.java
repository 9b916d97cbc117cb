package potluck.handover.submitter;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Permissions;
import potluck.platform.RawPaths;
import potluck.share.serving.SoftwareTrees;

/**
 * All that one job may read and change without a question, besides the system.
 *
 * @param ways links and directories that it only passes through or searches
 */
record JobReach(
        String directory, String home, List<Permission> permissions, SoftwareTrees software, List<String> ways) {
    Permissions rules() {
        Permissions rules = new Permissions(home);
        permissions.forEach(rules::add);
        return rules;
    }

    JobReach with(Permission more) {
        return new JobReach(
                directory,
                home,
                Stream.concat(permissions.stream(), Stream.of(more)).toList(),
                software,
                ways);
    }

    List<Path> pathsOf(Permission.Kind... kinds) {
        return permissions.stream()
                .filter(each -> List.of(kinds).contains(each.kind()))
                .map(each -> RawPaths.of(each.path()))
                .toList();
    }
}
