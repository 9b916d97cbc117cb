package potluck.agent.recruit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import potluck.agent.api.Causes;
import potluck.agent.api.Home;
import potluck.agent.api.Quietly;
import potluck.agent.host.SystemFiles;

/** Removes the batch jobs of a home whose agent is not running to do that. */
public final class Leftovers {
    private Leftovers() {}

    /** Gives a line for each submission that may still be in its queue. The records of the others are deleted. */
    public static List<String> remove(Home home) {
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
        return trouble;
    }
}
