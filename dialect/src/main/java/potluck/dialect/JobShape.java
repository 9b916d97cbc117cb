package potluck.dialect;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a step that says nothing of its size takes from its job.
 *
 * @param ranksOn how many the job has on each node, in the nodes' order
 * @param statesRanks whether the job has asked for that number, and not only for nodes
 * @param room how many ranks {@code mpirun} starts, which fills the nodes of an exclusive job that states no number
 * @param within null unless the step's words come from another node, which may name only the files there
 */
public record JobShape(
        Map<String, Integer> ranksOn,
        boolean statesRanks,
        int room,
        @Nullable Path within) {
    List<String> names() {
        return List.copyOf(ranksOn.keySet());
    }

    int nodes() {
        return ranksOn.size();
    }

    int ranks() {
        return ranksOn.values().stream().mapToInt(count -> count).sum();
    }
}
