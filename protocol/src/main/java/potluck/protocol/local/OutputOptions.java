package potluck.protocol.local;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a job is called, and where its output goes. */
public final class OutputOptions {
    @Option(names = "--name", order = 300, paramLabel = "NAME", description = "What `potluck jobs` calls it.")
    public @Nullable String name;

    @Option(
            names = "--output",
            order = 301,
            paramLabel = "FILE",
            description =
                    "Write its output there. %%j is the job's id, %%x its name, %%A an array's id and %%a a task's number.")
    public @Nullable String output;

    @Option(
            names = "--error",
            order = 302,
            paramLabel = "FILE",
            description = "Write its stderr there, not with the rest.")
    public @Nullable String error;

    @Option(names = "--append", order = 303, description = "Add to those files, and keep what they hold.")
    public boolean append;
}
