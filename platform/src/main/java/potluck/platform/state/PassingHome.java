package potluck.platform.state;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import potluck.platform.Quietly;
import potluck.platform.host.SystemFiles;

/** The home of a pool that is made for one job of {@code run --condor} or {@code --slurm}. */
public final class PassingHome {
    private static final String DIRECTORY = "passing";

    private PassingHome() {}

    /** Where the user's own home keeps them. */
    public static Path parent(Home own) {
        return own.stateDir().resolve(DIRECTORY);
    }

    public static boolean is(Home home) {
        return home.ownDirectory()
                .map(Path::getParent)
                .filter(parent -> parent.endsWith(DIRECTORY))
                .isPresent();
    }

    /** Deletes it, except undelivered results and the older files that results replaced. Gives the directories with the latter. */
    public static List<Path> remove(Home home) {
        List<Path> kept = SystemFiles.list(home.jobsDir()).stream()
                .map(job -> job.resolve(JobDirectories.REPLACED))
                .filter(replaced -> !SystemFiles.list(replaced).isEmpty())
                .toList();
        // Records that are still there name batch jobs for a later sweep to remove.
        Stream<Path> records =
                SystemFiles.list(home.recruitsDir()).stream().filter(each -> Files.exists(each.resolve(Home.RECORD)));
        Stream<Path> results = SystemFiles.list(home.jobsDir()).stream()
                .map(job -> job.resolve(JobDirectories.UNDELIVERED))
                .filter(undelivered -> !SystemFiles.list(undelivered).isEmpty());
        Quietly.deleteTree(home.runtimeDir());
        SystemFiles.deleteAllBut(
                home.ownDirectory().orElseThrow(),
                Stream.of(kept.stream(), records, results)
                        .flatMap(paths -> paths)
                        .toList());
        return kept;
    }

    /** Whether it has the only copy of something, and so must stay. */
    public static boolean holdsResults(Home home) {
        return SystemFiles.list(home.jobsDir()).stream().anyMatch(JobDirectories::mustStay);
    }
}
