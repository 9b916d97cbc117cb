package potluck.dialect;

import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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

    private static final String SITE = "Ignored, with one notice, since it names a site or tunes its hardware";
    private static final String ANYWAY = "Accepted, since it changes nothing in a pool";
    private static final String LACKING = "Refused, since a pool has nothing like it";

    static final OptionTable SBATCH = sbatch(ofJobs(shared()));
    static final OptionTable SALLOC = salloc(sbatch(ofJobs(shared())));
    /** In a job. */
    static final OptionTable SRUN = srun(shared());
    /** Outside one, where {@code srun} makes its own. */
    static final OptionTable SRUN_ALONE = salloc(ofJobs(srun(shared())));

    static final OptionTable OWN = withOwn(sbatch(ofJobs(shared())));
    /** On the command line of {@code sbatch}. */
    static final OptionTable SBATCH_OR_OWN = SBATCH.or(OWN);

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
                .with("-J,--job-name=", "The job's name", as("--name", name -> name))
                .with(
                        "-o,--output= -e,--error=",
                        "A file for the output, or `none`",
                        (result, name, value) -> result.set(name, name, file(value)))
                .with("--open-mode=", "`append` or `truncate`", (result, name, value) -> openMode(result, value))
                .with(
                        "-i,--input=",
                        "A file for the script's stdin",
                        (result, name, value) -> result.set(INPUT, "--stdin-file", file(value)))
                .with("-n,--ntasks=", "Ranks", as("-n", SlurmValues::count))
                .with("-c,--cpus-per-task=", "Slots for each rank", as("--cpus-per-rank", SlurmValues::count))
                .with(
                        "--tasks-per-node,--ntasks-per-node=",
                        "The most ranks on one node",
                        as("--ranks-per-node", SlurmValues::count))
                .with(
                        "-N,--nodes=",
                        "So many nodes. Of a range, the least.",
                        (result, name, value) -> nodes(result, PastedText.dashes(value)))
                .with(
                        "-w,--nodelist=",
                        "These nodes, and no others",
                        (result, name, value) -> nodeList(result, HostLists.expand(value)))
                .with(
                        "-x,--exclude=",
                        "Not these nodes",
                        as("--exclude", list -> String.join(",", HostLists.expand(list))))
                .with(
                        "-m,--distribution=",
                        "Only `block`, which is how ranks are placed anyway",
                        (result, name, value) -> distribution(value))
                .with("-O,--overcommit", "More ranks than slots", flag("--oversubscribe"))
                .with(
                        "-t,--time=",
                        "The limit, which is not rounded up to a minute",
                        (result, name, value) -> time(result, SlurmValues.time(value)))
                .with(
                        "--signal=",
                        "Sent to the ranks, or with `B:` to the script, so long before time runs out",
                        (result, name, value) -> result.set(
                                "--checkpoint-signal", "--only-warn", "--checkpoint-signal", SlurmValues.signal(value)))
                .with(
                        "-D,--workdir,--chdir=",
                        "Where it works",
                        (result, name, value) -> result.directory = path(value))
                .with("--export=", "Its variables. `PATH` and `HOME` are always among them.", (result, name, value) -> {
                    SlurmValues.exported(value);
                    result.export = value;
                })
                .with("--comment=", "Text for `squeue` and `sacct` to show", as("--comment", text -> text))
                .with(
                        "-Q,--quiet -v,--verbose",
                        "Fewer or more messages",
                        (result, name, value) -> result.set(name, name))
                .with("-h,--usage,--help", "Help", (result, name, value) -> result.help = true)
                .with(
                        "-p,--partition= -A,--account= -q,--qos= --mail-type= --mail-user= -M,--clusters= --reservation= -C,--constraint="
                                + " --prefer= --cluster-constraint= -L,--licenses= --wckey= --mcs-label= --nice? --priority= --deadline= --time-min="
                                + " --tmp= --switches= --network= --contiguous --spread-job --use-min-nodes --reboot --delay-boot= --power="
                                + " --acctg-freq= --cpu-freq= --hint= --mem-bind= --mincpus= -S,--core-spec= --profile="
                                + " --thread-spec= -B,--extra-node-info= --sockets-per-node= --cores-per-socket= --threads-per-core="
                                + " --ntasks-per-core= --ntasks-per-socket= --propagate? -k,--no-kill?",
                        SITE,
                        (result, name, value) -> result.ignore(name))
                .with(
                        "--gres=",
                        "With `gpu:N`, so many GPUs on each node",
                        (result, name, value) -> gres(result, value))
                .with(
                        "--gpus-per-node=",
                        "So many GPUs on each node",
                        (result, name, value) -> gpus(result, name, value))
                .with(
                        "--gpus-per-task=",
                        "So many GPUs for each task, which sees only its own",
                        (result, name, value) -> gpus(result, "--gpus-per-rank", value))
                .with(
                        "-G,--gpus=",
                        "So many GPUs in all, shared evenly among the nodes or the tasks",
                        (result, name, value) -> gpus(result, "--gpus-in-all", value))
                .with("--gres-flags= --gpu-freq=", SITE, (result, name, value) -> result.ignore(name))
                .with(
                        "--gpus-per-socket= --gpu-bind= --cpus-per-gpu= --mem-per-gpu= --ntasks-per-gpu= --tres-per-task=",
                        LACKING,
                        refused(
                                "GPUs are counted only for each task or node",
                                "use --gpus-per-task or --gres=gpu:N, with -c and --mem"))
                .with(
                        "--container= --bb= --bbf= --uid= --gid= -F,--nodefile=",
                        LACKING,
                        refused("potluck has nothing like it", "remove it if the job can do without"));
    }

    /** What a job can ask for, and a step cannot. */
    private static OptionTable ofJobs(OptionTable table) {
        return table.with(
                        "--mem=",
                        "Memory to reserve on each node. With 0, as `--exclusive`.",
                        (result, name, value) -> memory(result, "--memory-per-node", value))
                .with(
                        "--mem-per-cpu=",
                        "Memory to reserve for each slot",
                        (result, name, value) -> memory(result, "--memory-per-slot", value))
                .with("--exclusive?", "All the slots that each of its nodes lends", flag("--exclusive"))
                .with(
                        "-d,--dependency=",
                        "`afterok`, `afterany`, `afternotok`, `after` and `singleton`, with commas between them",
                        (result, name, value) ->
                                result.set(name, SlurmValues.dependencies(value).toArray(String[]::new)))
                .with("-b,--begin=", "Not before that time", (result, name, value) -> {
                    // Now, while it is known where it stands.
                    new SlurmTimes(0, Map.of()).parse(value, true);
                    result.begin = value;
                })
                .with("-H,--hold", "Not before `scontrol release`", flag("--held"))
                .with("--test-only", "Only say where it would run", flag("--dry-run"));
    }

    private static OptionTable sbatch(OptionTable table) {
        return table.with("-a,--array=", "An array", as("--array", SlurmOptions::array))
                .with(
                        "--requeue",
                        "Up to " + REQUEUES + " retries after a lost node",
                        (result, name, value) -> result.set("--retries", "--retries", REQUEUES))
                .with(
                        "--no-requeue",
                        "No new start, not even after a restart",
                        (result, name, value) -> result.set("--retries", "--no-requeue"))
                .with("--wrap=", "A command in place of a script", (result, name, value) -> result.wrap = value)
                .with(
                        "-W,--wait",
                        "Wait for the job, and exit with its status",
                        (result, name, value) -> result.waits = true)
                .with("--parsable", "Print only the job's id", (result, name, value) -> result.parsable = true)
                .with("--get-user-env? --batch=", SITE, (result, name, value) -> result.ignore(name))
                .with("--export-file=", LACKING, refused("potluck reads no variables from a file", "use --export"))
                .with(
                        "-s,--oversubscribe --kill-on-invalid-dep= --wait-all-nodes= --ignore-pbs",
                        ANYWAY,
                        (result, name, value) -> {});
    }

    private static OptionTable salloc(OptionTable table) {
        return table.with(
                        "-I,--immediate?",
                        "Give up after so many seconds without slots",
                        (result, name, value) ->
                                result.set(name, "--wait", (value.isEmpty() ? "1" : SlurmValues.count(value)) + "s"))
                .with("--bell --no-bell --kill-command?", ANYWAY, (result, name, value) -> {})
                .with("--no-shell", LACKING, refused("a job's slots go when its command ends", "give it a command"));
    }

    private static OptionTable srun(OptionTable table) {
        return table.with("--overlap", "Share slots with other steps", flag("--overlap"))
                .with("-s,--oversubscribe", "More ranks than slots", flag("--oversubscribe"))
                .with(
                        "-r,--relative=",
                        "Begin at this one of the job's nodes, counted from 0",
                        (result, name, value) ->
                                result.firstNode = value.equals("0") ? 0 : Integer.parseInt(SlurmValues.count(value)))
                .with(
                        "-l,--label",
                        "The task's number before each line",
                        (result, name, value) -> result.set(name, "--label", "--slurm-label"))
                .with(
                        "-i,--input=",
                        "Who gets stdin: `all`, `0` or `none`. Or a file, which every task gets.",
                        (result, name, value) -> input(result, value))
                .with(
                        "-K,--kill-on-bad-exit?",
                        "A failed task ends the others",
                        (result, name, value) -> endOnFailure(result, !value.equals("0")))
                // The nearest to ending the others so long after the first task.
                .with("-W,--wait=", "A failed task ends the others", (result, name, value) -> {
                    if (!value.equals("0")) endOnFailure(result, true);
                })
                .with(
                        "--mem= --mem-per-cpu= --exclusive? -d,--dependency= -b,--begin= -H,--hold -I,--immediate?",
                        "As for `salloc` outside a job. A step has its job's.",
                        (result, name, value) -> {})
                .with(
                        "--mpi= --cpu_bind,--cpu-bind= --exact -u,--unbuffered -E,--preserve-env --resv-ports? --bcast? --bcast-exclude= --send-libs?"
                                + " --compress? -X,--disable-status --quit-on-interrupt --hint= --accel-bind= --msg-timeout= -T,--threads= --slurmd-debug=",
                        ANYWAY,
                        (result, name, value) -> {})
                .with(
                        "--multi-prog",
                        LACKING,
                        refused(
                                "potluck reads no file of programs",
                                "write them as: srun -n 1 ./first : -n 3 ./second"))
                .with("--pty", "Task 0 gets a terminal", flag("--pty"))
                .with(
                        "--x11? --prolog= --epilog= --task-prolog= --task-epilog= --het-group= --jobid= -Z,--no-allocate",
                        LACKING,
                        refused("potluck has nothing like it", "remove it if the step can do without"))
                .with(
                        "--test-only",
                        "As for `sbatch` outside a job, and refused in one",
                        refused("a step has no dry run", "remove it"));
    }

    private static void gres(Translation result, String wanted) {
        if (wanted.matches("gpu(:.*)?"))
            gpus(result, "--gpus-per-node", wanted.equals("gpu") ? "1" : wanted.substring("gpu:".length()));
        else
            refused("a pool lends only processors, memory and GPUs", "remove it if the program can do without")
                    .apply(result, "--gres", wanted);
    }

    private static void gpus(Translation result, String option, String count) {
        if (count.matches("(.*:)?0")) result.set(option);
        else if (count.matches("\\d+")) result.set(option, option, SlurmValues.count(count));
        else
            throw BadOption.unmet(
                    "the GPUs " + count + " cannot be asked for by their kind",
                    "give only their number, and choose the nodes with --nodelist");
    }

    private static void distribution(String policy) {
        if (!policy.matches("(?i)(block|\\*)([:,].*)?"))
            throw BadOption.unmet(
                    "--distribution=" + policy + " cannot be met, since the ranks of a node have consecutive numbers",
                    "remove it if the program does not depend on that");
    }

    private static void input(Translation result, String readers) {
        switch (readers.toLowerCase(Locale.ROOT)) {
            case "all" -> result.set(INPUT, "--input-to-all");
            case "0" -> result.set(INPUT);
            case "none", "/dev/null" -> result.set(INPUT, "--no-stdin");
            default -> {
                if (readers.matches("(?s)\\d+|.*%\\d*[tnN].*"))
                    throw BadOption.unmet(
                            "--input=" + readers
                                    + " cannot be met, since one input goes to all tasks, to task 0 or to none",
                            "have each task open its own file");
                result.set(INPUT, "--input-to-all", "--stdin-file", path(readers));
            }
        }
    }

    private static String file(String name) {
        return name.equalsIgnoreCase("none") ? "/dev/null" : path(name);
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
