package potluck.dialect;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.commons.collections4.map.LRUMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import potluck.core.Failure;
import potluck.mpi.OwnSystem;
import potluck.mpi.Program;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.RunOptions;
import potluck.protocol.spec.JobSpec;

/** Understands each command that starts a job or a step. */
public final class JobCalls {
    private static final int REMEMBERED = 16;

    /** The allocation whose script has made a call. */
    public record Around(JobSpec spec, Path root, JobShape shape) {}

    /** Reads the command's input, up to so many bytes. */
    public interface Stdin {
        byte[] read(int most) throws IOException;
    }

    private record Words(List<String> words, RunOptions.Use use) {}

    private final boolean liveByDefault;
    private final boolean copiesByDefault;
    private final LongSupplier wallMillis;
    private final Function<Invocation, Optional<String>> whyNotLive;
    // Making a parser is a tenth of a small job's work here, and people run one command again and again.
    private final Map<Words, RunOptions> parsed = Collections.synchronizedMap(new LRUMap<>(REMEMBERED));

    public JobCalls(
            boolean liveByDefault,
            boolean copiesByDefault,
            Function<Invocation, Optional<String>> whyNotLive,
            LongSupplier wallMillis) {
        this.wallMillis = wallMillis;
        this.liveByDefault = liveByDefault;
        this.copiesByDefault = copiesByDefault;
        this.whyNotLive = whyNotLive;
    }

    /** Whether it names a launcher. */
    public static boolean startsSteps(JobSpec.Script script) {
        return BatchScript.startsSteps(script.text());
    }

    /** Whether it names a command that makes or steers other jobs. */
    public static boolean submitsJobs(JobSpec.Script script) {
        return BatchScript.submitsJobs(script.text());
    }

    /** Empty if the command is to explain its own usage. */
    public Optional<JobCall> read(Invocation typed, Optional<Around> around, Stdin stdin) throws IOException {
        Invocation.Verb verb = typed.verb();
        String command = verb == Invocation.Verb.MPIEXEC
                ? around.isPresent() ? "mpiexec" : "potluck-mpiexec"
                : (verb.isSlurms() ? "" : "potluck ") + verb.word();
        try {
            if (verb.holdsSlots()) return script(typed, stdin, null, List.of(), copiesByDefault);
            return verb == Invocation.Verb.SRUN && around.isEmpty() ? srunAlone(typed) : programs(typed, around);
        } catch (BadOption e) {
            throw e.at("cannot follow the options of `" + command + "`");
        } catch (CommandLine.ParameterException e) {
            if (verb == Invocation.Verb.RUN && around.isEmpty()) return Optional.empty();
            throw Failure.usage(
                            "wrong usage of `" + command + "`",
                            Causes.of(e),
                            "see `potluck " + (verb.isSlurms() ? "slurm" : verb.word()) + " --help`")
                    .exception();
        }
    }

    /** It is a job whose command is the same {@code srun}. */
    private Optional<JobCall> srunAlone(Invocation typed) {
        Translation result = Programs.jobOfSrun(typed.arguments());
        if (result.help) return Optional.empty();
        List<String> command =
                Stream.concat(Stream.of("srun"), typed.arguments().stream()).toList();
        return Optional.of(
                holding(typed.as(Invocation.Verb.SALLOC, command), result, command, null, List.of(), copiesByDefault));
    }

    /**
     * For a journal of version 1, which holds only a job's words. The setting {@code live} of that day is not known, so
     * the job gets no more than its words asked for, which is copies unless it is live. {@code script} and {@code tasks} are what it read from files then.
     */
    public JobSpec readAgain(Invocation typed, @Nullable Path script, @Nullable String tasks) throws IOException {
        List<String> last = tasks == null ? List.of() : List.of("--array", tasks);
        Optional<JobCall> call;
        if (typed.verb() == Invocation.Verb.BATCH) {
            call = script(typed, most -> new byte[0], script, last, true);
        } else {
            RunOptions options = RunOptions.parse(typed.arguments());
            if (tasks != null) options.start.array = tasks;
            call = Optional.of(submitting(
                    new SpecMaker(options, typed, adjusted(typed, new Translation())).job(() -> false, true, null),
                    options,
                    new Translation(),
                    typed.verb()));
        }
        return call.orElseThrow(() -> new IOException("its options are no longer understood"))
                .spec();
    }

    private static JobCall submitting(JobSpec spec, RunOptions options, Translation result, Invocation.Verb verb) {
        return new JobCall(
                spec,
                options.dryRun
                        ? JobCall.Answer.DRY_RUN
                        : result.waits ? JobCall.Answer.SUBMIT_AND_WAIT : JobCall.Answer.SUBMIT,
                result.allNotices(),
                options.build,
                options.image,
                options.handTo,
                verb != Invocation.Verb.SBATCH || result.parsable
                        ? JobCall.Receipt.ID
                        : options.quiet ? JobCall.Receipt.NOTHING : JobCall.Receipt.SENTENCE);
    }

    private RunOptions parse(List<String> words, RunOptions.Use use) {
        Words key = new Words(words, use);
        RunOptions options = parsed.get(key);
        if (options != null) return options;
        options = RunOptions.parse(words, use);
        parsed.put(key, options);
        return options;
    }

    private Optional<JobCall> programs(Invocation typed, Optional<Around> around) {
        Translation result = new Translation();
        List<String> last = switch (typed.verb()) {
            case MPIEXEC ->
                MpiexecOptions.read(typed, result, around.map(Around::shape).orElse(null));
            case SRUN ->
                Programs.ofSrun(typed.arguments(), result, around.orElseThrow().shape());
            default -> typed.arguments();
        };
        if (result.help) return Optional.empty();
        Invocation invocation = adjusted(typed, result);
        List<String> own = Stream.of(result.words(), exported(result, invocation), last)
                .flatMap(List::stream)
                .toList();
        if (around.isPresent()) {
            Around job = around.get();
            JobShape shape = job.shape();
            int ranks = typed.verb() == Invocation.Verb.MPIEXEC ? shape.room() : shape.ranks();
            RunOptions options = parse(own, new RunOptions.Use(false, ranks, shape.nodes()));
            if (!isOwnJob(options)) {
                JobSpec step = new SpecMaker(options, typed, invocation)
                        .step(() -> isLiveStep(job, invocation, result), job.spec(), job.root());
                return Optional.of(new JobCall(
                        step,
                        JobCall.Answer.STEP,
                        result.allNotices(),
                        options.build,
                        options.image,
                        null,
                        JobCall.Receipt.NOTHING));
            }
        }
        RunOptions options = parse(own, RunOptions.Use.JOB);
        if (options.help) return Optional.empty();
        JobSpec spec = new SpecMaker(options, typed, invocation)
                .job(
                        () -> typed.verb() == Invocation.Verb.RUN ? liveByDefault : canBeLive(invocation, result),
                        copiesByDefault,
                        null);
        return Optional.of(submitting(spec, options, result, typed.verb()));
    }

    private static boolean isOwnJob(RunOptions options) {
        return options.help
                || options.detaches()
                || options.dryRun
                || options.recruits()
                || options.start.array != null
                || options.start.waitsForJobs();
    }

    private boolean isLiveStep(Around around, Invocation step, Translation result) {
        if (around.spec().files().isLive())
            return step.directory().startsWith(around.root()) || canBeLive(step, result);
        // The script may have left the directory that kept its job from being live.
        return whyNotLive.apply(step.in(around.root(), step.environment())).isPresent()
                && whyNotLive.apply(step).isEmpty();
    }

    private boolean canBeLive(Invocation invocation, Translation result) {
        Optional<String> obstacle = whyNotLive.apply(invocation);
        if (obstacle.isPresent())
            result.notices.add("other nodes may read only the files that a command names, and not all of "
                    + RawPaths.text(invocation.directory()) + ", since then " + obstacle.get()
                    + ". To share all its files, give the job a directory of its own");
        return obstacle.isEmpty();
    }

    /** A variable that {@code --export} names travels even if it looks secret. */
    private static List<String> exported(Translation result, Invocation invocation) {
        return Stream.ofNullable(result.export)
                .flatMap(list -> SlurmValues.exported(list).stream())
                .map(item -> item.split("=", 2)[0])
                .filter(invocation.environment()::containsKey)
                .flatMap(name -> Stream.of("--env", name))
                .toList();
    }

    private static Invocation adjusted(Invocation typed, Translation result) {
        Map<String, String> environment = new LinkedHashMap<>(AllocationVariables.without(typed.environment()));
        if (result.export != null) environment = SlurmValues.export(result.export, environment);
        // Of several MPIs, a program that does not show its own gets the one whose launcher was called.
        String launcher = typed.environment().getOrDefault(AllocationVariables.LAUNCHER, "");
        if (typed.verb() == Invocation.Verb.MPIEXEC && launcher.contains("/") && !launcher.startsWith("/usr/bin/"))
            environment.merge(
                    "PATH", launcher.substring(0, launcher.lastIndexOf('/')), (path, bin) -> bin + ":" + path);
        if (result.directory == null) return typed.in(typed.directory(), environment);
        try {
            Path directory =
                    RawPaths.resolve(typed.directory(), result.directory).toRealPath();
            if (!Files.isDirectory(directory)) throw new IOException("it is not a directory");
            environment.put("PWD", RawPaths.text(directory));
            return typed.in(directory, environment);
        } catch (IOException e) {
            throw Failure.usage(
                            "cannot work in " + result.directory, Causes.of(e), "make that directory, or name another")
                    .exception();
        }
    }

    private Optional<JobCall> script(
            Invocation typed, Stdin stdin, @Nullable Path saved, List<String> last, boolean copies) throws IOException {
        OptionTable table = switch (typed.verb()) {
            case SBATCH -> SlurmOptions.SBATCH_OR_OWN;
            case SALLOC -> SlurmOptions.SALLOC;
            default -> SlurmOptions.OWN;
        };
        Translation first = new Translation();
        List<String> command = table.read(typed.arguments(), first);
        if (first.help) return Optional.empty();
        Translation result = new Translation();
        BatchScript script = saved != null && first.wrap == null
                ? BatchScript.of(command.isEmpty() ? "stdin" : command.get(0), Files.readAllBytes(saved), null, typed)
                : typed.verb().takesScript() ? scriptOf(typed, command, first.wrap, stdin) : null;
        if (script != null && first.wrap == null) Directives.read(script, result);
        if (typed.verb() == Invocation.Verb.SBATCH) table.read(SlurmValues.optionsIn(typed.environment()), result);
        if (typed.verb() == Invocation.Verb.SBATCH && command.isEmpty() && first.wrap == null)
            result.setIfUnset("--name", "--name", "sbatch");
        // Again, so that it wins.
        table.read(typed.arguments(), result);
        return Optional.of(holding(typed, result, command, script, last, copies));
    }

    /** A job that holds slots for {@code script} or, if that is null, for {@code command}. */
    private JobCall holding(
            Invocation typed,
            Translation result,
            List<String> command,
            @Nullable BatchScript script,
            List<String> last,
            boolean copies) {
        if (result.begin != null)
            result.add(List.of(
                    "--not-before",
                    Long.toString(
                            new SlurmTimes(wallMillis.getAsLong(), typed.environment()).parse(result.begin, true))));
        Invocation invocation = adjusted(typed, result);
        List<String> shown = script == null
                ? commandOf(command, invocation, result.words().contains("--build"))
                : Stream.concat(Stream.of(script.name()), command.stream().skip(1))
                        .toList();
        RunOptions options = RunOptions.parse(
                Stream.of(result.words(), exported(result, invocation), last, List.of("--"), shown)
                        .flatMap(List::stream)
                        .toList(),
                RunOptions.Use.SCRIPT);
        if (script == null) checkAlloc(options, result);
        JobSpec spec =
                new SpecMaker(options, typed, invocation).job(() -> canBeLive(invocation, result), copies, script);
        if (script != null && spec.start().isArray() && !spec.nodes().anywhere())
            result.notices.add(
                    "the tasks run only on this machine, since other nodes would not have the files that the script uses");
        else if (script != null
                && SpecMaker.isViaSlurm(typed)
                && !script.startsSteps()
                && !Objects.requireNonNull(spec.task().script()).runsOnWorkers()
                && !spec.task().script().followsJob())
            result.notices.add(
                    "the script runs on this machine, and not on the job's other nodes; put srun before the commands that are to run there");
        return submitting(spec, options, result, typed.verb());
    }

    private static BatchScript scriptOf(Invocation typed, List<String> command, @Nullable String wrap, Stdin stdin)
            throws IOException {
        if (wrap != null && !command.isEmpty())
            throw BadOption.wrong("--wrap takes the place of a script", "put the whole command in quotes");
        if (wrap != null) return BatchScript.ofCommand(wrap);
        if (!command.isEmpty()) return BatchScript.read(command.get(0), typed);
        byte[] piped = typed.pipedInput() ? stdin.read(BatchScript.MAX_BYTES + 1) : new byte[0];
        if (piped.length == 0) throw BadOption.wrong("there is no SCRIPT to run", "see `potluck batch --help`");
        return BatchScript.of("stdin", piped, null, typed);
    }

    private static List<String> commandOf(List<String> command, Invocation invocation, boolean isYetToBeBuilt) {
        if (command.isEmpty()) return List.of(invocation.environment().getOrDefault("SHELL", "/bin/sh"));
        if (isYetToBeBuilt || AllocationVariables.STAND_INS.contains(command.get(0))) return command;
        Program program = Program.find(
                OwnSystem.ROOT,
                command.get(0),
                invocation.directory(),
                invocation.environment().getOrDefault("PATH", Commands.SYSTEM_PATH));
        return Stream.concat(
                        Stream.of(program.word().startsWith("./") ? program.word() : command.get(0)),
                        command.stream().skip(1))
                .toList();
    }

    private static void checkAlloc(RunOptions options, Translation result) {
        boolean signalsScript = options.checkpointSignal != null && options.checkpointSignal.toScript();
        if (options.detaches()
                || options.retries > 0
                || options.savesAndMoves()
                || options.start.array != null
                || options.streams.output != null
                || options.streams.error != null
                || result.wrap != null
                || signalsScript)
            throw BadOption.wrong(
                    "its command runs once, in this terminal, so it takes none of --detach, --hand-to, --retries, --checkpoint-signal, --array, --output, --error, --wrap and a signal with B:",
                    "use `potluck batch`");
    }
}
