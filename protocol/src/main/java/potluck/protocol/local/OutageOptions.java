package potluck.protocol.local;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a job does when a node, or its own agent, goes away. */
public final class OutageOptions {
    @Option(
            names = "--patience",
            paramLabel = "DURATION",
            converter = RunOptions.DurationConverter.class,
            description = "Wait this long for a node that is out of reach (default: 10s; 2m for batch).")
    public @Nullable Duration patience;

    @Option(names = "--no-requeue", description = "Do not start a detached job again if its own agent ends under it.")
    public boolean noRequeue;

    // Slurm's --signal only warns.
    @Option(names = "--only-warn", hidden = true)
    public boolean onlyWarn;

    /** 0 for a job that is not patient. */
    public long patienceMillis() {
        return patience == null ? 0 : patience.toMillis();
    }
}
