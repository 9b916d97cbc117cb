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
            names = "--check",
            order = 311,
            description = "Also look for mistakes that MPI lets pass, such as a receive of another type than was sent.")
    public boolean check;

    @Option(
            names = "--trace",
            order = 312,
            paramLabel = "FILE",
            description = "Write a timeline of the ranks, which Perfetto opens.")
    public @Nullable String trace;

    @Option(
            names = "--observe",
            negatable = true,
            order = 313,
            description =
                    "Note each rank's MPI calls, to name deadlocks and crashes (default: if PROGRAM is linked to MPI).")
    public @Nullable Boolean observe;

    public boolean asksForReport() {
        return profile || check || trace != null;
    }

    public boolean isOff() {
        return Boolean.FALSE.equals(observe);
    }
}
