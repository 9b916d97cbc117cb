package potluck.recruit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import potluck.core.Failure;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;

/** Removes the batch jobs of a home whose agent is not running to do that. */
public final class Leftovers {
    private Leftovers() {}

    /** Says which may still be in their queue. The records of the others are deleted. */
    public static Optional<Failure> remove(Home home) {
        List<String> trouble = new ArrayList<>();
        for (Path directory : SystemFiles.list(home.recruitsDir())) {
            Optional<Recruitment.Saved> saved = Recruitment.load(directory);
            if (saved.isEmpty()) continue;
            Recruitment.Terms terms = saved.get().terms();
            BatchSystem system = BatchSystem.of(terms.system(), directory, terms.environment());
            try {
                if (!saved.get().members().stream().allMatch(Recruitment.Member::isGone))
                    system.removeAll(terms.submission());
                Quietly.deleteTree(directory);
            } catch (IOException e) {
                trouble.add(system.title() + "'s "
                        + (terms.submission().isEmpty() ? system.label() : terms.submission()) + ": " + Causes.of(e));
            }
        }
        if (trouble.isEmpty()) return Optional.empty();
        return Optional.of(Failure.tryAgain(
                "some batch jobs may still be in the queue",
                String.join("\n", trouble),
                "remove them with condor_rm or scancel"));
    }
}
