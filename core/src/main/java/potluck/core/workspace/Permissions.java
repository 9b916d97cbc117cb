package potluck.core.workspace;

import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All the permissions of one job. They only grow, and any thread may use them. */
public final class Permissions {
    private static final Set<Permission.Kind> REFUSALS =
            EnumSet.of(Permission.Kind.DENIED, Permission.Kind.DECLINED, Permission.Kind.SECRET);

    private final String home;
    // A set is replaced and never changed, so that it can be handed out.
    private final Map<String, Set<Permission.Kind>> byPath = new HashMap<>();
    private final Set<String> ways = new HashSet<>();

    public Permissions(String home) {
        this.home = home;
        add(new Permission(Permission.Kind.WAY, home));
    }

    public String home() {
        return home;
    }

    public synchronized void add(Permission permission) {
        Set<Permission.Kind> kinds = EnumSet.of(permission.kind());
        kinds.addAll(at(permission.path()));
        byPath.put(permission.path(), kinds);
        if (REFUSALS.contains(permission.kind())) return;
        String way = permission.path();
        while (ways.add(way)) way = Places.parent(way);
    }

    public synchronized List<Permission> all() {
        return byPath.entrySet().stream()
                .flatMap(each -> each.getValue().stream().map(kind -> new Permission(kind, each.getKey())))
                .toList();
    }

    synchronized Set<Permission.Kind> at(String path) {
        return byPath.getOrDefault(path, Set.of());
    }

    /** Whether something is given at that path or beneath it. */
    public synchronized boolean leadsToPermission(String path) {
        return ways.contains(path);
    }

    public synchronized List<String> pathsOf(Set<Permission.Kind> kinds) {
        return byPath.entrySet().stream()
                .filter(each -> !Collections.disjoint(each.getValue(), kinds))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }
}
