package potluck.dialect;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.protocol.local.Invocation;

/** The options that people and tools give either family's {@code mpiexec}, which takes each with one hyphen or two. */
final class MpiexecOptions {
    // How a job starts, and which network it uses, are potluck's to choose.
    private static final Pattern LAUNCH_PARAMETER =
            Pattern.compile("(plm|ras|rmaps|oob|orte|prte|routed|hwloc)(_.*)?|.*_if_(in|ex)clude");
    private static final Pattern PER_NODE = Pattern.compile("(?i)ppr:(\\d+):node");
    private static final Pattern CPUS = Pattern.compile("(?i)[:,]PE=(\\d+)");

    private interface Action {
        void apply(MpiexecOptions reader, String name);
    }

    private static final Map<String, Action> ACTIONS = new TreeMap<>();

    static {
        define("n np c", (reader, name) -> reader.ranks = SlurmValues.count(reader.value(name)));
        define("N npernode ppn perhost", (reader, name) -> reader.count("--ranks-per-node", reader.value(name)));
        define("pernode", (reader, name) -> reader.count("--ranks-per-node", "1"));
        define("cpus-per-proc cpus-per-rank", (reader, name) -> reader.count("--cpus-per-rank", reader.value(name)));
        define("map-by", (reader, name) -> reader.mapBy(reader.value(name)));
        define("oversubscribe", (reader, name) -> reader.oversubscribe());
        define("x", (reader, name) -> reader.pass(reader.value(name), reader.isLaterProgram));
        define("genv env", (reader, name) -> reader.pass(reader.assignment(name), name.equals("env")));
        define(
                "genvlist envlist",
                (reader, name) -> Stream.of(reader.value(name).split(","))
                        .forEach(each -> reader.pass(each, name.equals("envlist"))));
        define("mca gmca omca gomca", (reader, name) -> reader.parameter("OMPI_MCA_", name));
        define("prtemca", (reader, name) -> reader.parameter("PRTE_MCA_", name));
        define("pmixmca gpmixmca", (reader, name) -> reader.parameter("PMIX_MCA_", name));
        define("wdir wd gwdir", (reader, name) -> reader.workIn(reader.value(name)));
        define("l prepend-rank tag-output", (reader, name) -> reader.result.set("--label", "--label"));
        define(
                "timeout",
                (reader, name) -> reader.result.set("--time", "--time", SlurmValues.count(reader.value(name)) + "s"));
        define("stdin", (reader, name) -> reader.stdin(reader.value(name)));
        define(
                "live no-live copy no-copy  anywhere verbose quiet dry-run",
                (reader, name) -> reader.result.set(name, "--" + name));
        define("h help", (reader, name) -> reader.result.help = true);
        define("H host hosts", (reader, name) -> reader.choose(name, HostChoice::ofList));
        define(
                "hostfile machinefile f",
                (reader, name) -> reader.choose(
                        name, (file, job) -> HostChoice.ofFile(RawPaths.resolve(reader.typed.directory(), file), job)));
        define("rankfile rf", (reader, name) -> reader.refuseInJob("-" + name + " " + reader.value(name)));
        define("nolocal", (reader, name) -> reader.refuseInJob("-" + name));
        define(
                "usize iface prefix launcher bootstrap rmk npersocket",
                (reader, name) -> reader.result.ignore("-" + name + " " + reader.value(name)));
        define("genvnone envnone", (reader, name) -> reader.result.ignore("-" + name));
        // Each job has its own cores already.
        define("bind-to binding rank-by cpu-set cpu-list", MpiexecOptions::value);
        define(
                "allow-run-as-root use-hwthread-cpus report-bindings display-map display-allocation bind-to-core bind-to-socket bind-to-none"
                        + " bynode byslot bycore nooversubscribe genvall envall print-all-exitcodes q v",
                (reader, name) -> {});
    }

    private final Translation result;
    private final Invocation typed;
    private final @Nullable JobShape job;
    private final Deque<String> rest;
    private final List<String> ownVariables = new ArrayList<>();
    private final boolean isLaterProgram;
    private @Nullable String ranks;
    private @Nullable HostChoice hosts;

    private MpiexecOptions(
            List<String> words, Translation result, Invocation typed, @Nullable JobShape job, boolean isLaterProgram) {
        this.result = result;
        this.typed = typed;
        this.job = job;
        this.isLaterProgram = isLaterProgram;
        rest = new ArrayDeque<>(words);
    }

    private static void define(String names, Action action) {
        for (String name : names.split(" ", -1)) ACTIONS.put(name, action);
    }

    /** Gives the programs, as the last words of {@code run}. {@code job} is null outside one. Throws {@link BadOption}. */
    static List<String> read(Invocation typed, Translation result, @Nullable JobShape job) {
        Map<String, String> environment = typed.environment();
        // So that a test suite need not change its commands.
        if (environment.getOrDefault("OMPI_MCA_rmaps_base_oversubscribe", "").matches("(?i)1|true|yes")
                || environment
                        .getOrDefault("PRTE_MCA_rmaps_default_mapping_policy", "")
                        .matches("(?i).*:oversubscribe.*")) result.set("--oversubscribe", "--oversubscribe");
        List<Programs.One> programs = new ArrayList<>();
        for (List<String> part : Programs.split(typed.arguments()))
            programs.add(new MpiexecOptions(part, result, typed, job, !programs.isEmpty()).readOne());
        return Programs.words(programs, result);
    }

    private Programs.One readOne() {
        while (!rest.isEmpty() && PastedText.option(rest.peek()).matches("(?s)-.+")) {
            String word = PastedText.option(rest.pop());
            if (word.equals("--")) break;
            String[] parts = word.replaceFirst("^--?", "").split("=", 2);
            Action action = ACTIONS.get(parts[0]);
            if (action == null)
                throw BadOption.unknown(
                        word, ACTIONS.keySet().stream().map(name -> "-" + name).toList());
            if (parts.length == 2) rest.push(parts[1]);
            try {
                action.apply(this, parts[0]);
            } catch (IllegalArgumentException e) {
                throw BadOption.wrong("bad value for " + word + ": " + Causes.of(e), "mend the value");
            }
        }
        return new Programs.One(hosts == null ? ranks : hosts.applyTo(result, ranks), ownVariables, List.copyOf(rest));
    }

    /** Outside a job, tools name the machine that they take for the only one. */
    private void choose(String option, BiFunction<String, JobShape, HostChoice> read) {
        String value = value(option);
        if (job == null && option.matches("H|hosts?")) result.ignore("-" + option + " " + value);
        if (job == null) return;
        if (isLaterProgram)
            throw BadOption.unmet("after a colon, a program cannot have nodes of its own", "leave out -" + option);
        hosts = read.apply(value, job);
    }

    private void refuseInJob(String option) {
        if (job != null)
            throw BadOption.unmet(
                    option + " cannot be met, since a step's ranks fill its nodes in order",
                    "choose nodes with --host");
        result.ignore(option);
    }

    private String value(String name) {
        if (rest.isEmpty()) throw BadOption.wrong("-" + name + " lacks its value", "put the value after it");
        return rest.pop();
    }

    private void count(String option, String value) {
        result.set(option, option, SlurmValues.count(value));
    }

    private void oversubscribe() {
        result.set("--oversubscribe", "--oversubscribe");
    }

    private void mapBy(String policy) {
        PER_NODE.matcher(policy).results().forEach(found -> count("--ranks-per-node", found.group(1)));
        CPUS.matcher(policy).results().forEach(found -> count("--cpus-per-rank", found.group(1)));
        if (policy.matches("(?i).*[:,]OVERSUBSCRIBE.*")) oversubscribe();
    }

    /** Hydra takes NAME VALUE and NAME=VALUE. */
    private String assignment(String option) {
        String first = value(option);
        return first.contains("=") ? first : first + "=" + value(option);
    }

    private void pass(String variable, boolean toThisProgram) {
        if (!variable.contains("=") && !typed.environment().containsKey(variable))
            result.notices.add(variable + " is not set, so it is not passed on");
        else if (toThisProgram) ownVariables.add(variable);
        else result.add(List.of("--env", variable));
    }

    private void parameter(String prefix, String option) {
        String name = value(option);
        String value = value(option);
        if (name.equals("rmaps_base_oversubscribe") && value.matches("(?i)1|true|yes")) oversubscribe();
        else if (LAUNCH_PARAMETER.matcher(name).matches()) result.ignore("--" + option + " " + name);
        else result.add(List.of("--env", prefix + name + "=" + value));
    }

    private void workIn(String directory) {
        if (isLaterProgram && !directory.equals(result.directory))
            throw BadOption.unmet(
                    "all the programs of a job work in one directory",
                    "start a script that changes to " + directory + " first");
        result.directory = directory;
    }

    private void stdin(String reader) {
        if (reader.equals("none")) result.set("--no-stdin", "--no-stdin");
        else if (!reader.equals("0")) throw BadOption.unmet("only rank 0 can read stdin", "have the ranks open a file");
    }
}
