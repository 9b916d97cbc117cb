package potluck.agent.control;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ParameterException;
import potluck.agent.job.Caller;
import potluck.agent.job.Job;
import potluck.agent.job.Jobs;
import potluck.agent.job.Outcome;
import potluck.core.ExitStatus;
import potluck.platform.time.Background;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.RunOptions;

/** One {@code potluck run}: ties a job to the command that waits for it. */
final class RunSession {
    private record Parsed(List<String> arguments, RunOptions options) {}

    // Making a parser is a tenth of a small job's work here, and people run one command again and again.
    private static final AtomicReference<@Nullable Parsed> LATEST = new AtomicReference<>();

    private RunSession() {}

    private static RunOptions parse(List<String> arguments) {
        Parsed parsed = LATEST.get();
        if (parsed == null || !parsed.arguments().equals(arguments))
            parsed = new Parsed(arguments, RunOptions.parse(arguments));
        LATEST.set(parsed);
        return parsed.options();
    }

    static int serve(Jobs jobs, Invocation invocation, FrameStream frames) throws IOException {
        RunOptions options;
        try {
            options = parse(invocation.arguments());
        } catch (ParameterException e) {
            frames.write(LocalSocket.EXPLAIN_USAGE);
            return ExitStatus.USAGE;
        }
        if (options.help) {
            frames.write(LocalSocket.EXPLAIN_USAGE);
            return 0;
        }
        Caller caller = new Caller(frames);
        if (options.detach) return detach(jobs, options, invocation, caller, frames);
        try {
            return jobs.run(options, invocation, caller, job -> Background.run(() -> follow(job, caller, frames)));
        } finally {
            caller.leave();
        }
    }

    private static int detach(Jobs jobs, RunOptions options, Invocation invocation, Caller caller, FrameStream frames)
            throws IOException {
        caller.leave();
        CompletableFuture<Job> accepted = new CompletableFuture<>();
        CompletableFuture<Integer> run =
                Background.call(() -> jobs.run(options, invocation.withoutTerminal(), caller, accepted::complete));
        // Bad input fails the run before there is a job.
        CompletableFuture.anyOf(accepted, run).join();
        frames.write(LocalSocket.STDOUT, accepted.join().summary().id() + "\n");
        return 0;
    }

    private static void follow(Job job, Caller caller, FrameStream frames) {
        try {
            while (true) {
                Frame frame = frames.read();
                if (frame.kind() == LocalSocket.STDIN) caller.stdinArrived(frame.payload());
                if (frame.kind() == LocalSocket.INTERRUPT) job.stop(Outcome.cancelled("it was interrupted"));
                if (frame.kind() == LocalSocket.STDOUT_CLOSED) job.stop(Outcome.STDOUT_CLOSED);
            }
        } catch (IOException e) {
            caller.leave();
            job.stop(Outcome.cancelled("its `potluck run` was killed"));
        }
    }
}
