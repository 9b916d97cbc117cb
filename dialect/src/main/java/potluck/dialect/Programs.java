package potluck.dialect;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The programs of one call of {@code mpiexec} or {@code srun}, which colons divide. */
final class Programs {
    /** {@code environment} is for its ranks alone. */
    record One(@Nullable String ranks, List<String> environment, List<String> command) {}

    private Programs() {}

    static List<List<String>> split(List<String> words) {
        List<List<String>> parts = new ArrayList<>();
        List<String> rest = words;
        for (int colon = rest.indexOf(":"); colon >= 0; colon = rest.indexOf(":")) {
            parts.add(rest.subList(0, colon));
            rest = rest.subList(colon + 1, rest.size());
        }
        parts.add(rest);
        return parts;
    }

    /** As the last words of {@code run}. The first program's options go to {@code result}. */
    static List<String> words(List<One> programs, Translation result) {
        One first = programs.get(0);
        if (first.ranks() != null) result.set("-n", "-n", first.ranks());
        first.environment().forEach(variable -> result.add(List.of("--first-env", variable)));
        if (programs.size() == 1)
            return Stream.concat(Stream.of("--"), first.command().stream()).toList();
        if (programs.stream().anyMatch(each -> each.command().isEmpty()))
            throw BadOption.wrong(
                    "there is no program on one side of a colon", "write them as: -n 1 ./first : -n 3 ./second");
        result.setIfUnset("-n", "-n", "1");
        List<String> words = new ArrayList<>(first.command());
        for (One later : programs.subList(1, programs.size())) {
            words.addAll(List.of(":", "-n", Objects.requireNonNullElse(later.ranks(), "1")));
            later.environment().forEach(variable -> words.addAll(List.of("--env", variable)));
            words.addAll(later.command());
        }
        return words;
    }

    /** Those of {@code srun}. Throws {@link BadOption}. */
    static List<String> ofSrun(List<String> words, Translation result, JobShape job) {
        result.set(SlurmOptions.INPUT, "--input-to-all");
        result.set(SlurmOptions.FAILURES, "--outlast-failures");
        List<One> programs = new ArrayList<>();
        for (List<String> part : split(words)) {
            Translation own = programs.isEmpty() ? result : new Translation();
            List<String> command = SlurmOptions.SRUN.read(part, own);
            List<String> options = programs.isEmpty() ? List.of() : own.words();
            if (!options.isEmpty() && (options.size() > 2 || !options.get(0).equals("-n")))
                throw BadOption.unmet(
                        "after a colon, a program can have only -n of its own",
                        "put the other options before the first program");
            programs.add(new One(options.isEmpty() ? null : options.get(1), List.of(), command));
        }
        // Under Slurm, -N alone keeps the number of tasks that the job has asked for.
        if (job.statesRanks() && result.namesNodeCount && programs.size() == 1 && !result.has("--ranks-per-node"))
            result.setIfUnset("-n", "-n", Integer.toString(job.ranks()));
        return words(programs, result);
    }
}
