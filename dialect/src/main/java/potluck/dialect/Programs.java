package potluck.dialect;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Text;

/** The programs of one call of {@code mpiexec} or {@code srun}, which colons divide. */
final class Programs {
    /** {@code environment} is for its ranks alone. */
    record One(@Nullable String ranks, List<String> environment, List<String> command) {}

    // The keys of the options that say what to reserve, and when.
    private static final Set<String> OF_JOB = Set.of(
            "-n",
            "--nodes",
            "--ranks-per-node",
            "--cpus-per-rank",
            "--on",
            "--exclude",
            "--oversubscribe",
            "memory",
            "--exclusive",
            "--gpus-per-node",
            "--gpus-per-rank",
            "--gpus-in-all",
            "--time",
            "--name",
            "--comment",
            "--dependency",
            "--held",
            "--immediate",
            "--dry-run",
            "--quiet");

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

    /** The options of the job that {@code srun} makes for itself. Throws {@link BadOption}. */
    static Translation jobOfSrun(List<String> words) {
        Translation result = new Translation();
        List<List<String>> parts = split(words);
        List<String> command = SlurmOptions.SRUN_ALONE.read(parts.get(0), result);
        if (result.help) return result;
        if (command.isEmpty()) throw BadOption.wrong("there is no PROGRAM to run", "name it after the options");
        result.keepOnly(OF_JOB);
        result.directory = null;
        result.export = null;
        result.setIfUnset("--name", "--name", command.get(0).replaceFirst("(?s).*/", ""));
        if (parts.size() > 1)
            result.set(
                    "-n",
                    "-n",
                    Long.toString(parts.stream().mapToLong(Programs::ranksIn).sum()));
        return result;
    }

    private static long ranksIn(List<String> part) {
        Translation own = new Translation();
        SlurmOptions.SRUN_ALONE.read(part, own);
        return Long.parseLong(own.value("-n").orElse("1"));
    }

    /** Those of a step of {@code srun}. Throws {@link BadOption}. */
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
        if (result.firstNode >= 0) beginAt(result.firstNode, result, job);
        return words(programs, result);
    }

    private static void beginAt(int first, Translation result, JobShape job) {
        if (result.has("--on") || result.has("--exclude"))
            throw BadOption.wrong("--relative cannot go with --nodelist or --exclude", "use one of them");
        int ranks = result.value("-n").map(Integer::parseInt).orElse(job.ranks());
        int count = result.value("--nodes").map(Integer::parseInt).orElse(Math.min(ranks, job.nodes() - first));
        if (count < 1 || first + count > job.nodes())
            throw BadOption.unmet(
                    "--relative=" + first + " goes beyond the job's " + Text.count(job.nodes(), "node"),
                    "lower it, or -N; the first node is 0");
        result.set("--on", "--on", String.join(",", job.names().subList(first, first + count)));
    }
}
