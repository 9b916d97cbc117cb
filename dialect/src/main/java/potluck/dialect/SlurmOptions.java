package potluck.dialect;

import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import picocli.CommandLine;
import potluck.core.Quantities;
import potluck.core.TaskList;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.protocol.local.RunOptions;

/** The options of {@code sbatch} and {@code srun}, and those of {@code batch} and {@code alloc}, which take the former's too. */
final class SlurmOptions {
    static final String INPUT = "stdin";
    static final String FAILURES = "failures";
    private static final String REQUEUES = "5";

    static final OptionTable SBATCH = sbatch(shared());
    static final OptionTable SRUN = srun(shared());
    static final OptionTable OWN = withOwn(sbatch(shared()));

    private SlurmOptions() {}

    private static OptionTable.Action as(String option, UnaryOperator<String> convert) {
        return (result, name, value) -> result.set(option, option, convert.apply(value));
    }

    private static OptionTable.Action flag(String option) {
        return (result, name, value) -> result.set(option, option);
    }

    private static OptionTable.Action refused(String why, String remedy) {
        return (result, name, value) -> {
            // Templates often ask for none of something.
            if (value.matches("(?i)none|now|/dev/null|(.*:)?0")) return;
            throw BadOption.unmet(name + (value.isEmpty() ? "" : "=" + value) + " cannot be met, since " + why, remedy);
        };
    }

    private static OptionTable shared() {
        return new OptionTable()
                .with("-J,--job-name=", as("--name", name -> name))
                .with("-o,--output=", as("--output", SlurmOptions::path))
                .with("-e,--error=", as("--error", SlurmOptions::path))
                .with("-n,--ntasks=", as("-n", SlurmValues::count))
                .with("-c,--cpus-per-task=", as("--cpus-per-rank", SlurmValues::count))
                .with("--tasks-per-node,--ntasks-per-node=", as("--ranks-per-node", SlurmValues::count))
                .with("-N,--nodes=", (result, name, value) -> nodes(result, PastedText.dashes(value)))
                .with("-t,--time=", (result, name, value) -> time(result, SlurmValues.time(value)))
                .with("-D,--workdir,--chdir=", (result, name, value) -> result.directory = path(value))
                .with(
                        "--signal=",
                        (result, name, value) -> result.set(
                                "--checkpoint-signal", "--only-warn", "--checkpoint-signal", SlurmValues.signal(value)))
                .with("-x,--exclude=", as("--exclude", list -> String.join(",", SlurmValues.hosts(list))))
                .with("-w,--nodelist=", (result, name, value) -> nodeList(result, SlurmValues.hosts(value)))
                .with("--export=", (result, name, value) -> {
                    SlurmValues.exported(value);
                    result.export = value;
                })
                .with("--open-mode=", (result, name, value) -> openMode(result, value))
                .with("-O,--overcommit", flag("--oversubscribe"))
                .with("-Q,--quiet", flag("--quiet"))
                .with("-v,--verbose", flag("--verbose"))
                .with("-h,--usage,--help", (result, name, value) -> result.help = true)
                // These name a site, or tune the placement on its hardware.
                .with(
                        "-p,--partition= -A,--account= -q,--qos= --mail-type= --mail-user= -M,--clusters= --reservation= -C,--constraint="
                                + " --prefer= --cluster-constraint= -L,--licenses= --wckey= --mcs-label= --nice? --priority= --deadline= --time-min="
                                + " --tmp= --switches= --network= --contiguous --spread-job --use-min-nodes --reboot --delay-boot= --power="
                                + " --acctg-freq= --cpu-freq= --hint= -m,--distribution= --mem-bind= --mincpus= -S,--core-spec="
                                + " --thread-spec= -B,--extra-node-info= --sockets-per-node= --cores-per-socket= --threads-per-core="
                                + " --ntasks-per-core= --ntasks-per-socket= --propagate? -k,--no-kill?",
                        (result, name, value) -> result.ignore(name))
                .with("--comment=", (result, name, value) -> {})
                .with(
                        "--gres= --gres-flags= -G,--gpus= --gpus-per-node= --gpus-per-task= --gpus-per-socket= --gpu-bind= --gpu-freq="
                                + " --cpus-per-gpu= --mem-per-gpu= --ntasks-per-gpu= --tres-per-task=",
                        refused("a pool lends only processors and memory", "remove it if the program can do without"))
                .with(
                        "--container= --bb= --bbf= --uid= --gid= -F,--nodefile=",
                        refused("potluck has nothing like it", "remove it if the job can do without"))
                .with(
                        "-b,--begin= -H,--hold",
                        refused("a job starts as soon as it can", "remove it, and submit the job when it is to start"))
                .with(
                        "-i,--input=",
                        refused("a job's input is not read from a file", "use < FILE on the command that reads it"));
    }

    private static OptionTable sbatch(OptionTable table) {
        return table.with("-a,--array=", as("--array", SlurmOptions::array))
                .with(
                        "-d,--dependency=",
                        (result, name, value) ->
                                result.set(name, SlurmValues.dependencies(value).toArray(String[]::new)))
                .with("--mem=", (result, name, value) -> memory(result, "--memory-per-node", value))
                .with("--mem-per-cpu=", (result, name, value) -> memory(result, "--memory-per-slot", value))
                .with("--exclusive?", flag("--exclusive"))
                .with("--requeue", (result, name, value) -> result.set("--retries", "--retries", REQUEUES))
                .with("--no-requeue", (result, name, value) -> result.set("--retries", "--no-requeue"))
                .with("--wrap=", (result, name, value) -> result.wrap = value)
                .with("-W,--wait", (result, name, value) -> result.waits = true)
                .with("--test-only", flag("--dry-run"))
                .with("--get-user-env? --batch=", (result, name, value) -> result.ignore(name))
                .with("--export-file=", refused("potluck reads no variables from a file", "use --export"))
                // Potluck does so anyway.
                .with(
                        "--parsable -s,--oversubscribe --kill-on-invalid-dep= --wait-all-nodes= --ignore-pbs",
                        (result, name, value) -> {});
    }

    private static OptionTable srun(OptionTable table) {
        return table.with("--overlap", flag("--overlap"))
                .with("-s,--oversubscribe", flag("--oversubscribe"))
                .with("-l,--label", (result, name, value) -> result.set(name, "--label", "--slurm-label"))
                .with(
                        "--mpi= --cpu_bind,--cpu-bind= --exact --exclusive? --mem= --mem-per-cpu= -u,--unbuffered"
                                + " -E,--preserve-env --resv-ports? --bcast? --send-libs? --compress? -X,--disable-status --quit-on-interrupt"
                                + " --hint= -m,--distribution= --msg-timeout= -T,--threads= --slurmd-debug=",
                        (result, name, value) -> {})
                .with("-i,--input=", (result, name, value) -> input(result, value))
                .with("-K,--kill-on-bad-exit?", (result, name, value) -> endOnFailure(result, !value.equals("0")))
                // The nearest to ending the others so long after the first task.
                .with("-W,--wait=", (result, name, value) -> {
                    if (!value.equals("0")) endOnFailure(result, true);
                })
                .with("-r,--relative=", (result, name, value) -> result.ignore(name))
                .with(
                        "--multi-prog",
                        refused(
                                "potluck reads no file of programs",
                                "write them as: srun -n 1 ./first : -n 3 ./second"))
                .with(
                        "--pty --x11? --prolog= --epilog= --task-prolog= --task-epilog= --het-group= --jobid= -d,--dependency= -I,--immediate?",
                        refused("potluck has nothing like it", "remove it if the step can do without"));
    }

    private static void input(Translation result, String readers) {
        switch (readers.toLowerCase(Locale.ROOT)) {
            case "all" -> result.set(INPUT, "--input-to-all");
            case "0" -> result.set(INPUT);
            case "none", "/dev/null" -> result.set(INPUT, "--no-stdin");
            default ->
                throw BadOption.unmet(
                        "--input=" + readers
                                + " cannot be met, since a step's input goes to all its tasks, to task 0 or to none",
                        "write all, 0 or none; to read a file, use < FILE");
        }
    }

    private static void endOnFailure(Translation result, boolean ends) {
        if (ends) result.set(FAILURES);
        else result.set(FAILURES, "--outlast-failures");
    }

    /** Where a name is in both, that of {@code run} holds, unless Slurm's takes all that it does. */
    private static OptionTable withOwn(OptionTable table) {
        Set<String> slurms = Set.of(
                "--no-requeue",
                "--time",
                "--nodes",
                "--array",
                "--output",
                "--error",
                "--exclusive",
                "--exclude",
                "--help");
        for (CommandLine.Model.OptionSpec option :
                RunOptions.parser(new RunOptions()).getCommandSpec().options()) {
            if (slurms.contains(option.longestName()) || option.hidden()) continue;
            boolean hasValue = option.arity().min() > 0;
            String names = String.join(",", option.names())
                    + (hasValue
                            ? "="
                            : option.negatable()
                                    ? " --no-" + option.longestName().substring(2)
                                    : "");
            table.with(
                    names,
                    (result, name, value) -> result.add(checked(hasValue ? List.of(name, value) : List.of(name))));
        }
        return table.with(
                        "--checkpoint-signal=",
                        (result, name, value) ->
                                result.set(name, checked(List.of(name, value)).toArray(String[]::new)))
                // With a value, it is Slurm's.
                .with("--profile?", (result, name, value) -> {
                    if (value.isEmpty()) result.add(List.of(name));
                    else result.ignore(name);
                })
                .with("--wait#", (result, name, value) -> {
                    if (value.isEmpty()) result.waits = true;
                    else result.add(checked(List.of(name, value)));
                });
    }

    /** Now, while it is known where they stand. */
    private static List<String> checked(List<String> words) {
        try {
            RunOptions.parser(new RunOptions()).parseArgs(words.toArray(String[]::new));
            return words;
        } catch (CommandLine.ParameterException e) {
            throw BadOption.wrong(Causes.of(e), "see `potluck batch --help`");
        }
    }

    private static String path(String text) {
        if (text.matches("(?s)(~|.*\\$.*/|\\$).*") && !Files.exists(RawPaths.of(text)))
            throw new IllegalArgumentException(
                    "no shell reads '" + text + "', so ~ and $ stand for nothing there; write the path out");
        return text;
    }

    private static String array(String text) {
        if (text.startsWith("@")) return text;
        String list = PastedText.dashes(text);
        TaskList.parse(list);
        return list;
    }

    /** Of a range, the least is enough. With 1, that is any number. */
    private static void nodes(Translation result, String text) {
        List<String> ends =
                Stream.of(text.split("-", 2)).map(SlurmValues::count).toList();
        result.namesNodeCount = true;
        if (ends.get(0).equals("1") && !ends.get(ends.size() - 1).equals("1")) result.set("--nodes");
        else result.set("--nodes", "--nodes", ends.get(0));
    }

    private static void nodeList(Translation result, List<String> names) {
        result.set("--on", "--on", String.join(",", names));
        result.setIfUnset("--nodes", "--nodes", Integer.toString(names.size()));
    }

    private static void time(Translation result, Duration limit) {
        if (limit.isZero()) result.set("--time");
        else
            result.set(
                    "--time",
                    "--time",
                    limit.toMillis() % 1000 == 0 ? Quantities.format(limit) : limit.toMillis() + "ms");
    }

    /** Slurm's 0 is all of a node's memory. */
    private static void memory(Translation result, String option, String text) {
        if (text.matches("(?i)0+[KMGT]?B?")) result.set("memory", "--exclusive");
        else result.set("memory", option, SlurmValues.memory(text));
    }

    private static void openMode(Translation result, String mode) {
        if (mode.equals("append")) result.set("--append", "--append");
        else if (mode.equals("truncate")) result.set("--append");
        else throw new IllegalArgumentException("'" + mode + "' is neither append nor truncate");
    }
}
