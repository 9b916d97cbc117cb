package potluck.agent.api;

import java.util.List;
import java.util.Optional;
import potluck.agent.recruit.Leftovers;
import potluck.core.Failure;

/** For commands that delete a home: its batch jobs must go first, even if no agent is running. */
public final class LeftRecruits {
    private LeftRecruits() {}

    /** Removes them, or says which may be left. */
    public static Optional<Failure> remove(Home home) {
        List<String> trouble = Leftovers.remove(home);
        if (trouble.isEmpty()) return Optional.empty();
        return Optional.of(Failure.tryAgain(
                "some batch jobs may still be in the queue",
                String.join("\n", trouble),
                "remove them with condor_rm or scancel"));
    }
}
