package potluck.protocol.local;

import picocli.CommandLine.Option;

/** How a step of {@code srun} differs from one of {@code run}. Only the translation of Slurm's options sets these. */
public final class StepOptions {
    @Option(names = "--input-to-all", hidden = true)
    public boolean inputToAll;

    @Option(names = "--outlast-failures", hidden = true)
    public boolean outlastsFailures;
}
