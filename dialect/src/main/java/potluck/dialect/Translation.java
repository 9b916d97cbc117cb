package potluck.dialect;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What has been made of a command's options so far. A later option takes the place of an earlier one with its key. */
final class Translation {
    private final Map<Object, List<String>> options = new LinkedHashMap<>();
    private final Set<String> ignored = new LinkedHashSet<>();
    final List<String> notices = new ArrayList<>();

    @Nullable
    String directory;

    @Nullable
    String export;

    @Nullable
    String wrap;

    @Nullable
    String begin;

    /** Of the job's nodes, the first that a step may use. Negative for no choice. */
    int firstNode = -1;

    boolean namesNodeCount;
    boolean parsable;
    boolean waits;
    boolean help;

    /** With no words, it only takes back what was said before. */
    void set(String key, String... words) {
        options.remove(key);
        options.put(key, List.of(words));
    }

    void setIfUnset(String key, String... words) {
        options.putIfAbsent(key, List.of(words));
    }

    boolean has(String key) {
        return options.containsKey(key);
    }

    /** The last of its words. */
    Optional<String> value(String key) {
        return Optional.ofNullable(options.get(key))
                .filter(words -> !words.isEmpty())
                .map(words -> words.get(words.size() - 1));
    }

    /** Leaves out every other option, and all that was ignored. */
    void keepOnly(Set<String> keys) {
        options.keySet().retainAll(keys);
        ignored.clear();
    }

    void add(List<String> words) {
        options.put(new Object(), words);
    }

    void ignore(String option) {
        ignored.add(option);
    }

    List<String> words() {
        return options.values().stream().flatMap(List::stream).toList();
    }

    List<String> allNotices() {
        if (ignored.isEmpty()) return notices;
        String line = "ignoring what means nothing in a pool: " + String.join(", ", ignored);
        return Stream.concat(Stream.of(line), notices.stream()).toList();
    }
}
