package potluck.dialect;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.TaskList;
import potluck.core.allocation.Work;
import potluck.core.reservation.ResourceVector;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.OutputOptions;
import potluck.protocol.local.RecruitOrder;
import potluck.protocol.local.ResourceOptions;
import potluck.protocol.local.RunOptions;
import potluck.protocol.local.StartOptions;
import potluck.protocol.local.WatchOptions;
import potluck.protocol.spec.JobSpec;

/** Makes the specification of one call from its options, the habits of the command that it imitates, and its job's. */
final class SpecMaker {
    private static final Duration BATCH_PATIENCE = Duration.ofMinutes(2);

    private final RunOptions options;
    private final Invocation typed;
    private final Invocation adjusted;
    private final Invocation.Verb verb;

    /** {@code adjusted} is {@code typed} after options such as {@code --chdir} and {@code --export}. */
    SpecMaker(RunOptions options, Invocation typed, Invocation adjusted) {
        this.options = options;
        this.typed = typed;
        this.adjusted = adjusted;
        verb = typed.verb();
    }

    /** {@code liveUnlessSaid} is asked only if the options choose no way to share files. */
    JobSpec job(BooleanSupplier liveUnlessSaid, boolean copiesUnlessSaid, @Nullable BatchScript script) {
        if (script == null && verb.holdsSlots() && !options.forwards.isEmpty())
            throw Failure.usage(
                            "cannot forward a port",
                            "the command of an allocation runs on this machine",
                            "give --forward to a `potluck run` inside it")
                    .exception();
        JobSpec.Files files = new JobSpec.Files(
                sharing(liveUnlessSaid, copiesUnlessSaid),
                List.copyOf(options.inputs),
                List.copyOf(options.writable),
                List.copyOf(options.software),
                options.noSoftware,
                options.sealed);
        JobSpec.Launch launch = launch(List.of(), List.of(), options.mpi, null, verb != Invocation.Verb.RUN);
        return spec(files, launch, script == null ? Duration.ZERO : BATCH_PATIENCE, script, null);
    }

    /** A step has its job's files, MPI and patience, and adds its own. {@code root} is the job's directory. */
    JobSpec step(BooleanSupplier liveUnlessSaid, JobSpec job, Path root) {
        UnaryOperator<String> whole = path -> RawPaths.text(RawPaths.resolve(root, path));
        boolean hasJobsInputs = !(job.files().isCopies() || job.files().isSharedDirectory())
                || adjusted.directory().equals(root);
        JobSpec.Files files = new JobSpec.Files(
                job.files().isSharedDirectory() && !options.isLive()
                        ? JobSpec.Sharing.SHARED_DIRECTORY
                        : sharing(liveUnlessSaid, job.files().isCopies()),
                both(
                        job.files().inputs().stream()
                                .filter(any -> hasJobsInputs)
                                .map(whole)
                                .toList(),
                        options.inputs),
                both(job.files().writable().stream().map(whole).toList(), options.writable),
                options.noSoftware
                        ? List.of()
                        : both(job.files().software().stream().map(whole).toList(), options.software),
                options.noSoftware || (job.files().noSoftware() && options.software.isEmpty()),
                job.files().sealed());
        JobSpec.Launch ofJob = job.launch();
        // The script may have changed their values since.
        List<String> variables = ofJob.variables().stream()
                .map(variable -> variable.split("=", 2)[0])
                .filter(adjusted.environment()::containsKey)
                .toList();
        JobSpec.Launch launch = launch(
                variables,
                ofJob.launcherArguments(),
                (options.mpi != null || ofJob.mpi() == null) ? options.mpi : whole.apply(ofJob.mpi()),
                ofJob,
                true);
        return spec(files, launch, job.times().patience(), null, job);
    }

    /** Whether it asks for a job that may have any node, as under Slurm. */
    static boolean isViaSlurm(Invocation typed) {
        return typed.verb().holdsSlots()
                && typed.verb().isSlurms()
                && typed.environment().containsKey(AllocationVariables.VIA_SLURM);
    }

    private static List<String> both(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private JobSpec.Sharing sharing(BooleanSupplier liveUnlessSaid, boolean copiesUnlessSaid) {
        if (options.sharedDir) return JobSpec.Sharing.SHARED_DIRECTORY;
        if (Boolean.TRUE.equals(options.copy)) return JobSpec.Sharing.COPIES;
        if (options.live != null ? options.live : liveUnlessSaid.getAsBoolean()) return JobSpec.Sharing.LIVE;
        return copiesUnlessSaid && options.copy == null && options.writable.isEmpty()
                ? JobSpec.Sharing.COPIES
                : JobSpec.Sharing.WORKSPACE;
    }

    private JobSpec.Launch launch(
            List<String> variables,
            List<String> arguments,
            @Nullable String mpi,
            JobSpec.@Nullable Launch ofJob,
            boolean allVariables) {
        WatchOptions watching = options.watching;
        JobSpec.Launch inherited = watching.isOff() ? null : ofJob;
        return new JobSpec.Launch(
                both(
                        options.pty && adjusted.environment().containsKey("TERM")
                                ? both(variables, List.of("TERM"))
                                : variables,
                        options.environment),
                allVariables || options.allEnvironment,
                mpi,
                both(arguments, options.launcherArguments),
                watching.profile || (inherited != null && inherited.profile()),
                (inherited == null || watching.observe != null || watching.asksForReport())
                        ? watching.observe
                        : inherited.observe(),
                verb == Invocation.Verb.MPIEXEC,
                options.step.outlastsFailures,
                verb == Invocation.Verb.SRUN,
                watching.check || (inherited != null && inherited.check()),
                watching.trace != null ? writable(watching.trace) : inherited == null ? null : inherited.trace(),
                ofJob != null,
                options.forwards.stream().distinct().toList());
    }

    /** The trace is written at the end, which is too late to find that it cannot be. */
    private String writable(String trace) {
        Path file = RawPaths.resolve(adjusted.directory(), trace);
        Path there = Files.exists(file) ? file : Objects.requireNonNull(file.getParent());
        if (Files.isWritable(there) && Files.isDirectory(there) != there.equals(file)) return trace;
        throw Failure.usage(
                        "cannot write the trace to " + trace,
                        Files.isDirectory(file)
                                ? "that is a directory"
                                : "there is no " + RawPaths.text(there) + " that you can write",
                        "name another file with --trace")
                .exception();
    }

    private JobSpec spec(
            JobSpec.Files files,
            JobSpec.Launch launch,
            Duration usualPatience,
            @Nullable BatchScript script,
            @Nullable JobSpec job) {
        JobSpec.Sandboxing ofJob = job == null ? null : job.sandboxing();
        boolean isArray = options.start.array != null;
        boolean detaches = options.detaches() || script != null;
        boolean viaSlurm = isViaSlurm(typed);
        // A script that starts no steps does its work itself, which needs the live directory anywhere else.
        boolean doesOwnWork = script != null
                && (isArray || options.anywhere || viaSlurm)
                && script.doesOwnWork()
                && options.ranks != null
                && options.ranks.max() == 1;
        boolean followsJob = viaSlurm
                && script != null
                && !doesOwnWork
                && files.isLive()
                && !files.noSoftware()
                && script.suitsAnyNode(adjusted.directory(), adjusted.environment());
        boolean anywhere = options.anywhere
                || followsJob
                || (doesOwnWork
                        ? files.isLive()
                        : (script != null && isArray) || (viaSlurm && (script == null || script.startsSteps())));
        return new JobSpec(
                JobSpec.VERSION,
                origin(detaches),
                new JobSpec.Task(
                        options.command,
                        options.parts,
                        verb.holdsSlots(),
                        script == null ? null : script.inSpec(doesOwnWork && files.isLive(), followsJob),
                        null),
                size(job == null ? null : job.size()),
                new JobSpec.Nodes(
                        List.copyOf(options.on),
                        List.copyOf(options.exclude),
                        List.copyOf(options.tags),
                        anywhere,
                        options.network,
                        options.wait,
                        // A tool that calls mpiexec would wait with it for ever.
                        verb != Invocation.Verb.MPIEXEC),
                files,
                launch,
                times(usualPatience),
                start(detaches),
                streams(
                        script == null
                                ? null
                                : (verb.isSlurms() ? "slurm" : "potluck") + (isArray ? "-%A_%a.out" : "-%j.out")),
                !options.recruits()
                        ? null
                        : new JobSpec.Recruits(
                                options.condor ? RecruitOrder.CONDOR : RecruitOrder.SLURM,
                                List.copyOf(options.batch.batch),
                                List.copyOf(options.batch.node)),
                ofJob == null && (options.sandbox || options.sealed) ? JobSpec.Sandboxing.of(null, null) : ofJob);
    }

    private JobSpec.Origin origin(boolean detaches) {
        return new JobSpec.Origin(
                adjusted.directory(),
                typed.directory(),
                typed.asTyped(),
                adjusted.environment(),
                typed.umask(),
                typed.stackBytes(),
                typed.coreBytes(),
                typed.terminal() && !detaches);
    }

    private JobSpec.Size size(JobSpec.@Nullable Size ofJob) {
        ResourceOptions resources = options.resources;
        GpuShape gpus = GpuShape.of(resources, options.ranks, ofJob);
        return new JobSpec.Size(
                options.ranks,
                options.statesRanks,
                gpus.nodes(),
                options.ranksPerNode,
                options.cpusPerRank,
                new JobSpec.Resources(
                        ResourceVector.ofMemory(resources.memoryPerRank).withGpus(gpus.perRank()),
                        ResourceVector.ofMemory(resources.memoryPerSlot),
                        ResourceVector.ofMemory(resources.memoryPerNode).withGpus(gpus.perNode())),
                resources.exclusive,
                resources.oversubscribe,
                // Under Slurm too, one mpirun does not wait for another.
                resources.overlap || verb == Invocation.Verb.MPIEXEC,
                verb == Invocation.Verb.SRUN);
    }

    private JobSpec.Times times(Duration usualPatience) {
        boolean isSlurms = verb != Invocation.Verb.RUN && verb != Invocation.Verb.MPIEXEC;
        return new JobSpec.Times(
                options.time,
                Duration.ofMillis(isSlurms ? Work.LONGEST_GRACE_MILLIS : Work.GRACE_MILLIS),
                options.checkpointSignal,
                options.savesAndMoves(),
                options.retries,
                Objects.requireNonNullElse(options.outages.patience, usualPatience),
                options.outages.noRequeue);
    }

    private JobSpec.Start start(boolean detaches) {
        StartOptions start = options.start;
        return new JobSpec.Start(
                detaches,
                start.array == null ? null : tasks(start.array),
                List.copyOf(start.after),
                List.copyOf(start.afterAny),
                List.copyOf(start.afterFailure),
                List.copyOf(start.afterStart),
                start.singleton,
                options.step.notBefore,
                options.step.held);
    }

    /** A list may be in a file, as one of many failed tasks is. */
    private String tasks(String word) {
        try {
            String list = word.startsWith("@")
                    ? Files.readString(RawPaths.resolve(typed.directory(), word.substring(1)))
                    : word;
            TaskList.parse(list);
            return list;
        } catch (CharacterCodingException e) {
            throw Failure.usage(
                            "bad value for --array",
                            word.substring(1) + " is not UTF-8 text",
                            "save it again, as UTF-8 or as CSV")
                    .exception();
        } catch (IOException | IllegalArgumentException e) {
            throw Failure.usage(
                            "bad value for --array",
                            Causes.of(e),
                            "give a list such as 1-100, 0-90:10 or 1,4,9; split a larger sweep into several arrays")
                    .exception();
        }
    }

    private JobSpec.Streams streams(@Nullable String usualOutput) {
        OutputOptions streams = options.streams;
        return new JobSpec.Streams(
                streams.name,
                streams.output != null ? streams.output : usualOutput,
                streams.error,
                streams.append,
                options.noStdin
                        ? JobSpec.Readers.NOBODY
                        : options.step.inputToAll && !options.pty
                                ? JobSpec.Readers.EVERY_RANK
                                : JobSpec.Readers.FIRST_RANK,
                !options.label ? JobSpec.Label.NONE : options.slurmLabel ? JobSpec.Label.SLURM : JobSpec.Label.BRACKETS,
                options.quiet,
                options.verbose,
                options.step.input,
                options.step.comment,
                options.pty);
    }
}
