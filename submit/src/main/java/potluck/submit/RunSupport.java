package potluck.submit;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.ToIntFunction;
import picocli.CommandLine.ParameterException;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.RawText;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.protocol.FrameStream;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.local.RunOptions;

/**
 * What the native client of {@code run} leaves to Java: help, wrong usage, trouble with the agent, and the choice of a
 * pool for {@code --condor} or {@code --slurm}. {@code native/src/client.c} is the other side.
 */
final class RunSupport {
    private static final String ANSWER_PIPE = "/proc/self/fd/3";

    private RunSupport() {}

    /** Tells the client which agent to use, or tells the user why there is none. {@code words} begin with the verb. */
    static int prepare(List<String> words) {
        if (!words.get(0).equals("run")) return prepareOther(words);
        return withOptions(words.subList(1, words.size()), options -> {
            try {
                offerPool(Home.current(), options);
                return 0;
            } catch (IOException | FailureException e) {
                return Potluck.report(Causes.asFailure("cannot make a pool for the job", e));
            }
        });
    }

    /** Only an agent can read their options, so all that they can have without one is help. */
    private static int prepareOther(List<String> words) {
        Home home = Home.current();
        if (words.size() == 2 && words.get(1).matches(words.get(0).matches("squeue|sinfo") ? "--help" : "-h|--help"))
            return help(words.get(0));
        if (!new AgentClient(home).isRunning()) return Potluck.report(home.whyNoAgent());
        offer(home);
        return 0;
    }

    private static int help(String verb) {
        return Potluck.execute(AllocationVariables.SLURM_COMMANDS.contains(verb) ? "slurm" : verb, "--help");
    }

    /** {@code words} are what went wrong, which is "usage", "silent" or "lost", and then the verb and its arguments. */
    static int explain(List<String> words) {
        Home home = Home.current();
        IntSupplier trouble = () -> Potluck.report(
                words.get(0).equals("silent") ? AgentGreeting.unanswered(home) : AgentClient.vanished(home));
        if (words.get(1).equals("run"))
            return withOptions(words.subList(2, words.size()), options -> trouble.getAsInt());
        return words.get(0).equals("usage") ? help(words.get(1)) : trouble.getAsInt();
    }

    /** Help and wrong usage come before any other complaint. */
    private static int withOptions(List<String> arguments, ToIntFunction<RunOptions> then) {
        try {
            RunOptions options = RunOptions.parse(arguments);
            if (!options.help) return then.applyAsInt(options);
            RunHelp.arrange(RunOptions.parser(new RunOptions()))
                    .setUsageHelpAutoWidth(true)
                    .usage(System.out);
            return 0;
        } catch (ParameterException e) {
            return Potluck.report(Potluck.wrongUsage(e, "potluck run"));
        }
    }

    /** Only an owner can recruit, so a job that does may need a pool of its own. */
    private static void offerPool(Home own, RunOptions options) throws IOException {
        boolean running = new AgentClient(own).isRunning();
        if (!options.recruits() || (running && Files.exists(own.ownerFile()))) {
            if (!running) throw own.whyNoAgent().exception();
            offer(own);
            return;
        }
        if (options.detach) {
            throw Failure.cannot(
                            "cannot detach the job",
                            "its pool would last only as long as this command, since no pool of yours is running here",
                            "first run `potluck create --slots 0`, or leave out --detach")
                    .exception();
        }
        if (own.hasPool() && !options.quiet)
            Subcommand.tell("potluck: only an owner's running agent can recruit, so this job gets a pool of its own");
        Home passing = PassingPool.start(own);
        try {
            // The client closes this stream when the job is over, and also by dying.
            if (offer(passing)) System.in.transferTo(OutputStream.nullOutputStream());
        } finally {
            PassingPool.end(passing);
        }
    }

    /** False if the client has gone. */
    private static boolean offer(Home home) {
        try (OutputStream pipe = new FileOutputStream(ANSWER_PIPE)) {
            FrameStream answer = new FrameStream(InputStream.nullInputStream(), pipe);
            answer.write('s', RawText.encode(RawPaths.text(home.runtimeDir())));
            answer.write(
                    'h', RawText.encode(home.ownDirectory().map(RawPaths::text).orElse("")));
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
