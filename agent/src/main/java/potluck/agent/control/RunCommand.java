package potluck.agent.control;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import potluck.agent.job.Job;
import potluck.agent.job.Jobs;
import potluck.agent.job.output.Caller;
import potluck.core.ExitStatus;
import potluck.core.allocation.Outcome;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.RunOptions;

/** Answers {@code potluck run}: ties a job to the command that waits for it. */
public final class RunCommand {
    private record Parsed(List<String> arguments, RunOptions options) {}

    private final Jobs jobs;
    private final boolean liveByDefault;
    // Making a parser is a tenth of a small job's work here, and people run one command again and again.
    private volatile @Nullable Parsed latest;

    public RunCommand(Jobs jobs, boolean liveByDefault) {
        this.liveByDefault = liveByDefault;
        this.jobs = jobs;
    }

    private RunOptions parse(List<String> arguments) {
        Parsed parsed = latest;
        if (parsed == null || !parsed.arguments().equals(arguments))
            parsed = new Parsed(arguments, RunOptions.parse(arguments));
        RunOptions options = parsed.options();
        if (options.live == null) options.live = liveByDefault && !options.sharedDir;
        latest = parsed;
        return options;
    }

    CompletableFuture<Integer> serve(Invocation invocation, Connection command) throws IOException {
        FrameStream frames = command.frames();
        RunOptions options;
        try {
            options = parse(invocation.arguments());
        } catch (picocli.CommandLine.ParameterException e) {
            frames.write(LocalSocket.EXPLAIN_USAGE);
            return CompletableFuture.completedFuture(ExitStatus.USAGE);
        }
        Caller caller = new Caller(frames);
        if (options.help) {
            frames.write(LocalSocket.EXPLAIN_USAGE);
        } else if (options.dryRun) {
            frames.write(LocalSocket.STDOUT, jobs.dryRun(options, invocation, caller));
        } else if (options.detach) {
            caller.leave();
            frames.write(
                    LocalSocket.STDOUT,
                    jobs.submit(options, invocation.withoutTerminal(), caller)
                                    .summary()
                                    .id() + "\n");
        } else {
            return attach(jobs.submit(options, invocation, caller), caller, command);
        }
        return CompletableFuture.completedFuture(0);
    }

    private static CompletableFuture<Integer> attach(Job job, Caller caller, Connection command) {
        command.listen(frame -> follow(job, caller, frame), () -> {
            caller.leave();
            job.stop(Outcome.cancelled("its `potluck run` was killed"));
        });
        return job.ended().thenApply(summary -> {
            caller.leave();
            return Objects.requireNonNull(summary.exitCode());
        });
    }

    private static void follow(Job job, Caller caller, Frame frame) {
        switch (frame.kind()) {
            case LocalSocket.STDIN -> caller.stdinArrived(frame.payload());
            case LocalSocket.INTERRUPT -> job.stop(Outcome.cancelled("it was interrupted"));
            case LocalSocket.STDOUT_CLOSED -> job.stop(Outcome.STDOUT_CLOSED);
            case LocalSocket.SIGNAL -> {
                if (frame.text().matches("[1-9]\\d?")) job.signal(Integer.parseInt(frame.text()));
            }
            default -> {
                // Something that a newer command says.
            }
        }
    }
}
