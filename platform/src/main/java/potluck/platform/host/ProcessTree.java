package potluck.platform.host;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Who started whom, from one pass through {@code /proc}. */
public final class ProcessTree {
    private final Map<Long, List<Long>> children =
            Processes.all().stream().collect(Collectors.groupingBy(Processes::parent));

    public List<Long> childrenOf(long pid) {
        return children.getOrDefault(pid, List.of());
    }

    public List<Long> below(long pid) {
        // A set, since ids that were reused during the pass could make a ring.
        Set<Long> found = new LinkedHashSet<>();
        for (Deque<Long> next = new ArrayDeque<>(childrenOf(pid)); !next.isEmpty(); ) {
            long child = next.pop();
            if (found.add(child)) next.addAll(childrenOf(child));
        }
        return List.copyOf(found);
    }
}
