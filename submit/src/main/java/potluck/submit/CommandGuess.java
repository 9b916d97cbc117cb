package potluck.submit;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.platform.settings.Spelling;

/** Finds the command that was meant by a word which is none. */
final class CommandGuess {
    /** What other programs call the same things. */
    private static final Map<String, List<String>> OTHER_WORDS = Map.of(
            "cancel", List.of("kill", "rm", "abort", "scancel", "qdel"),
            "jobs", List.of("ps", "queue", "ls", "list", "top", "squeue", "qstat"),
            "run", List.of("submit", "srun", "mpirun"),
            "batch", List.of("sbatch", "qsub"),
            "alloc", List.of("salloc"),
            "nodes", List.of("hosts", "sinfo"),
            "history", List.of("sacct"));

    private CommandGuess() {}

    static Optional<String> of(String word, Collection<String> commands) {
        return commands.stream()
                .filter(command -> OTHER_WORDS.getOrDefault(command, List.of()).contains(word))
                .findFirst()
                .or(() -> commands.stream()
                        .filter(command ->
                                Arrays.equals(letters(command), letters(word)) || Spelling.distance(word, command) == 1)
                        .findFirst());
    }

    private static int[] letters(String word) {
        return word.chars().sorted().toArray();
    }
}
