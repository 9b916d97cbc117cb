package potluck.agent.dialect;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.RunOptions;

/**
 * A command, understood.
 *
 * @param invocation as the job is to have it, after options such as {@code --chdir} and {@code --export}
 * @param typed as it came
 * @param notices what the user should know of how it was understood
 * @param waits whether the command waits for a job that is detached
 */
public record JobCall(
        RunOptions options,
        Invocation invocation,
        Invocation typed,
        @Nullable BatchScript script,
        List<String> notices,
        boolean waits,
        boolean isStep) {
    public Path submitDirectory() {
        return typed.directory();
    }

    /** A task that starts no steps does its work in the script itself, so that must run where its slots are. */
    public boolean runsOnWorkers() {
        return doesItsOwnWork(options, script) && options.isLive();
    }

    static boolean doesItsOwnWork(RunOptions options, @Nullable BatchScript script) {
        return script != null
                && options.start.array != null
                && !script.startsSteps()
                && options.ranks != null
                && options.ranks.max() == 1;
    }
}
