package potluck.protocol.local;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What is noted of a job's ranks while they run. */
public final class WatchOptions {
    @Option(
            names = "--profile",
            order = 310,
            description = "At the end, print each rank's time in MPI and who sent how much to whom.")
    public boolean profile;

    @Option(
            names = "--observe",
            negatable = true,
            order = 311,
            description =
                    "Note each rank's MPI calls, to name deadlocks and crashes (default: if PROGRAM is linked to MPI).")
    public @Nullable Boolean observe;

    public boolean isOff() {
        return Boolean.FALSE.equals(observe);
    }
}
