package potluck.coordinator.kept;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An allocation with all that runs in it, every part of which an agent can attach to.
 *
 * @param main its program, its script or its array's task
 * @param steps those that the script waits for
 */
public record KeptWork(KeptAllocation allocation, KeptStep main, KeptCommands commands, List<KeptStep> steps) {
    public List<KeptStep> allSteps() {
        return Stream.concat(Stream.of(main), steps.stream()).toList();
    }

    /** Those of the allocation itself, if a script's step runs on them or they hold its shared directory. */
    public @Nullable KeptFiles filesInUse() {
        KeptFiles files = allocation.files();
        boolean hasSteps = steps.stream()
                .anyMatch(step ->
                        step.files() == null && !step.plan().layout().workers().isEmpty());
        return files != null && (hasSteps || files.ticket().sharedDir()) ? files : null;
    }
}
