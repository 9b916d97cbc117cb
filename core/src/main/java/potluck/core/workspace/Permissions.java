package potluck.core.workspace;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;

/** All the permissions of one job. They only grow, and any thread may use them. */
public final class Permissions {
    private final String home;
    private final Map<String, Set<Permission.Kind>> byPath = new ConcurrentHashMap<>();
    private final Set<String> ways = ConcurrentHashMap.newKeySet();

    public Permissions(String home) {
        this.home = home;
        add(new Permission(Permission.Kind.WAY, home));
    }

    public String home() {
        return home;
    }

    public void add(Permission permission) {
        byPath.computeIfAbsent(permission.path(), any -> new CopyOnWriteArraySet<>())
                .add(permission.kind());
        if (EnumSet.of(Permission.Kind.DENIED, Permission.Kind.DECLINED, Permission.Kind.SECRET)
                .contains(permission.kind())) return;
        String way = permission.path();
        while (ways.add(way)) way = Places.parent(way);
    }

    Set<Permission.Kind> at(String path) {
        return byPath.getOrDefault(path, Set.of());
    }

    /** Whether something is given at that path or beneath it. */
    public boolean leadsToPermission(String path) {
        return ways.contains(path);
    }

    public List<String> pathsOf(Set<Permission.Kind> kinds) {
        return byPath.entrySet().stream()
                .filter(each -> !Collections.disjoint(each.getValue(), kinds))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }
}
