package potluck.submit;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import picocli.CommandLine.ParameterException;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.state.Home;
import potluck.protocol.local.RunOptions;

/** {@code run} with {@code --condor} or {@code --slurm}. Only an owner can recruit, so it may need a pool of its own. */
final class BatchRun {
    private BatchRun() {}

    static int run(String[] arguments) {
        Home own = Home.current();
        RunOptions options;
        try {
            options = RunOptions.parse(List.of(arguments));
        } catch (ParameterException e) {
            return Potluck.report(Potluck.wrongUsage(e, "potluck run"));
        }
        boolean owner = Files.exists(own.ownerFile()) && new AgentClient(own).isRunning();
        if (options.help || !options.recruits() || owner) return RunClient.run(own, arguments);
        if (options.detach) {
            return Potluck.report(Failure.cannot(
                    "cannot detach the job",
                    "its pool would last only as long as this command, since no pool of yours is running here",
                    "first run `potluck create --slots 0`, or leave out --detach"));
        }
        if (own.hasPool() && !options.quiet)
            Subcommand.tell("potluck: only an owner's running agent can recruit, so this job gets a pool of its own");
        try {
            return runInPassing(PassingPool.start(own), arguments);
        } catch (IOException | FailureException e) {
            return Potluck.report(Causes.asFailure("cannot make a pool for the job", e));
        }
    }

    private static int runInPassing(Home home, String[] arguments) {
        try {
            return RunClient.run(home, arguments);
        } finally {
            PassingPool.end(home);
        }
    }
}
