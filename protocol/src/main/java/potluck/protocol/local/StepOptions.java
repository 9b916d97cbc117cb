package potluck.protocol.local;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What Slurm's commands can ask for and {@code run} cannot. Only the translation of their options sets these. */
public final class StepOptions {
    @Option(names = "--input-to-all", hidden = true)
    public boolean inputToAll;

    @Option(names = "--outlast-failures", hidden = true)
    public boolean outlastsFailures;

    @Option(names = "--stdin-file", hidden = true)
    public @Nullable String input;

    @Option(names = "--comment", hidden = true)
    public @Nullable String comment;

    @Option(names = "--not-before", hidden = true)
    public @Nullable Long notBefore;

    @Option(names = "--held", hidden = true)
    public boolean held;
}
