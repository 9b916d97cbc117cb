package potluck.platform.host;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Who started whom, from one pass through {@code /proc}. */
public final class ProcessTree {
    private final Map<Long, List<Long>> children = new HashMap<>();
    private final Map<Long, String> stats = new HashMap<>();

    public ProcessTree() {
        for (long pid : Processes.all()) {
            String stat = Processes.afterName(pid);
            stats.put(pid, stat);
            children.computeIfAbsent(Processes.parentIn(stat), parent -> new ArrayList<>())
                    .add(pid);
        }
    }

    /** Equal in two passes only if those processes have had no new page, no new thread and next to no processor time in between. */
    public List<String> activityOf(List<Long> pids) {
        return pids.stream().map(pid -> pid + " " + stats.get(pid)).toList();
    }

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
