package potluck.share.serving;

import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import potluck.core.workspace.Places;
import potluck.platform.lasting.LastingMap;
import potluck.share.content.SafeNames;

/**
 * The links and hidden names that workers have made. Each lies in its own directory under another name, so that it can
 * be renamed like any file, and yet no program on this machine takes it for what it says. Paths are as workers know them.
 */
final class AsideNames {
    private static final String PREFIX = ".potluck-aside-";

    private static final String OWN_PREFIX = "P";
    private static final String MADE = "n";

    private final LastingMap notes;
    private final String prefix;
    // With the node that made each.
    private final NavigableMap<String, String> made = new ConcurrentSkipListMap<>();

    AsideNames(LastingMap notes) {
        this.notes = notes;
        prefix = notes.all(OWN_PREFIX).keySet().stream()
                .findFirst()
                .orElseGet(() -> PREFIX + SafeNames.unique().substring(0, 6) + "-");
        notes.put(OWN_PREFIX + prefix);
        notes.commit();
        made.putAll(notes.allJson(MADE, String.class));
    }

    /** No worker may use such a name itself. */
    static boolean isReserved(String name) {
        return name.regionMatches(true, 0, PREFIX, 0, PREFIX.length());
    }

    boolean has(String path) {
        return made.containsKey(path);
    }

    String storedName(String name) {
        return prefix + name;
    }

    /** The name under which workers know an entry on the disk, or empty if they know it under none. */
    Optional<String> shownName(String directory, String stored) {
        if (stored.startsWith(prefix)) return Optional.of(stored.substring(prefix.length()));
        return isReserved(stored) || has(Places.child(directory, stored)) ? Optional.empty() : Optional.of(stored);
    }

    /** Where that path is on the disk. */
    String stored(String path) {
        if (made.isEmpty() || path.equals("/")) return path;
        String name = Places.name(path);
        return Places.child(stored(Places.parent(path)), has(path) ? storedName(name) : name);
    }

    /** Those of an earlier attempt too. */
    static String withoutPrefixes(String stored) {
        return stored.replaceAll(Pattern.quote(PREFIX) + "\\p{XDigit}{6}-", "");
    }

    void add(String path, String node) {
        made.put(path, node);
        notes.putJson(MADE + path, node);
        notes.commit();
    }

    void remove(String path) {
        if (made.remove(path) == null) return;
        notes.remove(MADE + path);
        notes.commit();
    }

    /** For what lies beneath a directory. */
    void moved(String from, String to) {
        Map.copyOf(made.subMap(from + "/", from + "0")).forEach((path, node) -> {
            add(to + path.substring(from.length()), node);
            remove(path);
        });
    }

    /** Each comes before the directories above it. */
    List<Map.Entry<String, String>> deepestFirst() {
        return List.copyOf(made.descendingMap().entrySet());
    }

    boolean isInsideAnother(String path) {
        return !stored(Places.parent(path)).equals(Places.parent(path));
    }
}
