package potluck.agent.control;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import picocli.CommandLine;
import potluck.coordinator.Job;
import potluck.coordinator.JobRequests;
import potluck.coordinator.Jobs;
import potluck.coordinator.build.JobBuild;
import potluck.coordinator.image.RootChoice;
import potluck.coordinator.image.Roots;
import potluck.coordinator.mixed.MixedJobs;
import potluck.coordinator.output.Attached;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.OutputMarks;
import potluck.coordinator.steps.OpenScripts;
import potluck.coordinator.steps.ScriptRun;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.dialect.JobCall;
import potluck.dialect.JobCalls;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.time.Clock;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.RunOptions;
import potluck.protocol.spec.JobSpec;

/** Answers {@code potluck run} and its like: starts a job or a step, and ties it to the command that waits for it. */
public final class RunCommand {
    private final Jobs jobs;
    private final JobRequests requests;
    private final OpenScripts scripts;
    private final JobCalls calls;
    private final Clock clock;
    private final RootChoice choice;
    private final Roots roots;
    private final MixedJobs mixed;
    private final HandedJobCommands handed;

    public RunCommand(
            Jobs jobs,
            JobRequests requests,
            OpenScripts scripts,
            JobCalls calls,
            RootChoice choice,
            Roots roots,
            MixedJobs mixed,
            HandedJobCommands handed,
            Clock clock) {
        this.handed = handed;
        this.mixed = mixed;
        this.choice = choice;
        this.roots = roots;
        this.clock = clock;
        this.jobs = jobs;
        this.requests = requests;
        this.scripts = scripts;
        this.calls = calls;
    }

    CompletableFuture<Integer> serve(Invocation invocation, Connection command) throws IOException {
        FrameStream frames = command.frames();
        Optional<ScriptRun> script = scripts.around(invocation.environment());
        if (script.isEmpty()
                && invocation.verb() == Invocation.Verb.SRUN
                && invocation.environment().containsKey(AllocationVariables.DIRECTORY))
            throw ScriptRun.hasEnded().exception();
        Optional<JobCall> read = calls.read(
                invocation,
                script.map(run ->
                        new JobCalls.Around(run.request().spec(), run.request().root(), run.shape())),
                most -> {
                    frames.write(LocalSocket.ONLY_ONCE);
                    return readStdin(frames, most);
                });
        if (read.isEmpty()) {
            frames.write(LocalSocket.EXPLAIN_USAGE);
            return CompletableFuture.completedFuture(ExitStatus.USAGE);
        }
        JobCall call = read.get();
        JobSpec chosen = choice.choose(call, line -> {
            if (!call.spec().streams().quiet()) command.say(line);
        });
        JobSpec spec = built(call, chosen, new ClientTerminal(command), command);
        String taker = call.handTo();
        if (taker == null) return start(call, spec, script, command);
        frames.write(LocalSocket.ONLY_ONCE);
        tell(call, call.notices(), command);
        JobId job = handed.hand(spec, taker, invocation.terminal(), command);
        frames.write(LocalSocket.STDOUT, call.receipt().of(job));
        return call.answer() == JobCall.Answer.SUBMIT_AND_WAIT
                ? await(handed.whenEnded(job), command)
                : CompletableFuture.completedFuture(0);
    }

    /** For a command in {@code potluck shell}. {@code bounded} gives the job that it may have, or fails. */
    CompletableFuture<Integer> serveShell(Invocation invocation, Connection command, Function<JobCall, JobSpec> bounded)
            throws IOException {
        JobCall call = calls.read(invocation, Optional.empty(), most -> new byte[0])
                .orElseThrow(() -> Failure.usage(
                                "wrong usage of `potluck " + invocation.verb().word() + "`",
                                whatIsWrong(invocation),
                                "see `potluck " + invocation.verb().word() + " --help` outside this shell")
                        .exception());
        return start(
                call, built(call, bounded.apply(call), new AgentTerminal(command), command), Optional.empty(), command);
    }

    /** Outside a sandbox, the Java command says that. */
    private static String whatIsWrong(Invocation invocation) {
        try {
            if (invocation.verb() == Invocation.Verb.RUN) RunOptions.parse(invocation.arguments());
            return "its help is not in the sandbox";
        } catch (CommandLine.ParameterException e) {
            return Causes.of(e);
        }
    }

    private CompletableFuture<Integer> start(JobCall call, JobSpec spec, Optional<ScriptRun> script, Connection command)
            throws IOException {
        FrameStream frames = command.frames();
        Caller caller = command.newCaller();
        if (call.answer() == JobCall.Answer.STEP) {
            ScriptRun around = script.orElseThrow();
            ScriptRun.Started step = around.startStep(requests.ofStep(around.request(), spec), caller, call.notices());
            return attach(step.step(), step.status(), caller, command);
        }
        frames.write(LocalSocket.ONLY_ONCE);
        tell(call, call.notices(), command);
        if (call.answer() == JobCall.Answer.DRY_RUN) {
            frames.write(LocalSocket.STDOUT, jobs.dryRun(spec, caller));
            return CompletableFuture.completedFuture(0);
        }
        handed.checkDependencies(spec);
        boolean detaches = spec.start().detach();
        boolean waits = !detaches || call.answer() == JobCall.Answer.SUBMIT_AND_WAIT;
        if (detaches) caller.leave();
        Jobs.Accepted accepted = jobs.submit(
                spec, caller, waits ? script.map(run -> run.request().id()).orElse(null) : null);
        Job job = accepted.job();
        if (waits)
            script.map(ScriptRun::needsAgent).ifPresent(release -> {
                var unused = job.ended().thenRun(release);
            });
        if (!detaches)
            return attach(
                    job, job.ended().thenApply(summary -> Objects.requireNonNull(summary.exitCode())), caller, command);
        tell(call, accepted.remarks(), command);
        frames.write(LocalSocket.STDOUT, call.receipt().of(job.summary().id()));
        if (!waits) return CompletableFuture.completedFuture(0);
        return await(job.ended(), command);
    }

    private JobSpec built(JobCall call, JobSpec spec, JobBuild.Terminal terminal, Connection command)
            throws IOException {
        JobBuild build = new JobBuild(spec, roots.of(spec), terminal, clock);
        if (call.build() == null) return mixed.extend(call, build.compileSources(), build, command);
        if (call.answer() != JobCall.Answer.DRY_RUN) build.runCommand(call.build());
        else command.frames().write(LocalSocket.STDOUT, "build: " + Text.printable(call.build()) + "\n");
        return mixed.extend(call, spec, build, command);
    }

    /** For the command of a step that has outlived an earlier agent. */
    CompletableFuture<Integer> resume(byte[] bookmark, Invocation invocation, Connection command) throws IOException {
        Caller caller = command.newCaller();
        ScriptRun.Started step = scripts.around(invocation.environment())
                .orElseThrow(() -> ScriptRun.hasEnded().exception())
                .resumeStep(Json.read(bookmark, OutputMarks.Mark.class), caller);
        return attach(step.step(), step.status(), caller, command);
    }

    /** Ctrl-C ends only the waiting. */
    private static CompletableFuture<Integer> await(CompletableFuture<JobSummary> ended, Connection command) {
        CompletableFuture<Integer> status = ended.thenApply(summary -> {
            if (summary.failure() != null) command.show(summary.failure().render());
            return Objects.requireNonNull(summary.exitCode());
        });
        command.listen(
                frame -> {
                    if (frame.kind() == LocalSocket.INTERRUPT) status.complete(ExitStatus.INTERRUPTED);
                },
                () -> {});
        return status;
    }

    private static byte[] readStdin(FrameStream frames, int most) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        while (all.size() < most) {
            frames.write(LocalSocket.WANT_STDIN);
            Frame frame = frames.read();
            if (frame.kind() != LocalSocket.STDIN)
                throw Objects.requireNonNull(
                                Outcome.cancelled("it was interrupted").failure())
                        .exception();
            if (frame.payload().length == 0) break;
            all.writeBytes(frame.payload());
        }
        return all.toByteArray();
    }

    private static void tell(JobCall call, List<String> lines, Connection command) {
        if (!call.spec().streams().quiet()) lines.forEach(command::say);
    }

    private static CompletableFuture<Integer> attach(
            Attached work, CompletableFuture<Integer> status, Caller caller, Connection command) {
        command.listen(frame -> follow(work, caller, frame), () -> {
            caller.leave();
            work.stop(Outcome.cancelled("its `potluck run` was killed"));
        });
        return status.whenComplete((code, error) -> caller.leave());
    }

    static void follow(Attached work, Caller caller, Frame frame) {
        switch (frame.kind()) {
            case LocalSocket.STDIN -> caller.stdinArrived(frame.payload());
            case LocalSocket.ANSWER -> caller.answered(frame.text());
            case LocalSocket.INTERRUPT -> work.stop(Outcome.cancelled("it was interrupted"));
            case LocalSocket.STDOUT_CLOSED -> work.stop(Outcome.STDOUT_CLOSED);
            case LocalSocket.SIGNAL -> {
                if (frame.text().matches("[1-9]\\d?")) work.signal(Integer.parseInt(frame.text()));
            }
            case LocalSocket.COMMAND_ENDED -> {
                if (frame.text().matches("\\d{1,3}")) caller.commandEnded(Integer.parseInt(frame.text()));
            }
            default -> {
                // Something that a newer command says.
            }
        }
    }
}
