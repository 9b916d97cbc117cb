package potluck.agent.api;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import potluck.agent.host.Digests;
import potluck.agent.host.SystemFiles;
import potluck.agent.settings.SettingsFile;

/** A pool that is made for one job of {@code run --condor} or {@code --slurm}, and removed with it. */
public final class PassingPool {
    private static final String DIRECTORY = "passing";
    private static final int KEPT = 20;
    // One that is younger may still be starting its agent.
    private static final Duration ABANDONED_AFTER = Duration.ofMinutes(2);

    private PassingPool() {}

    /** Clears up after agents that were killed, and bounds what finished ones have left. */
    static void sweep(Home own, Path parent) {
        long now = System.currentTimeMillis();
        List<Path> ended = SystemFiles.list(parent).stream()
                // POTLUCK_HOME may be a directory in which the user has a folder of this name.
                .filter(directory -> directory.getFileName().toString().matches("[0-9a-f]{8}"))
                .filter(directory -> now - directory.toFile().lastModified() > ABANDONED_AFTER.toMillis())
                .filter(directory -> AgentLock.holder(own.at(directory)).isEmpty())
                .sorted(Comparator.comparingLong(
                        directory -> -directory.toFile().lastModified()))
                .toList();
        int kept = 0;
        for (Path directory : ended) {
            Home home = own.at(directory);
            if (LeftRecruits.remove(home).isPresent() || remove(home).isEmpty()) continue;
            if (++kept > KEPT) Quietly.deleteTree(directory);
        }
    }

    static boolean owns(Home home) {
        return home.ownDirectory()
                .map(Path::getParent)
                .filter(parent -> parent.endsWith(DIRECTORY))
                .isPresent();
    }

    /** Starts its agent beside the user's own, lending no slots. The agent ends when this process does. */
    public static Home start(Home own) throws IOException {
        Path parent = own.stateDir().resolve(DIRECTORY);
        sweep(own, parent);
        Home home = own.at(parent.resolve(Digests.randomHex(4)));
        try {
            // A bad setting is reported in the user's own file. Those of the network apply to this agent too.
            SettingsFile.read(own.settingsFile());
            if (Files.exists(own.settingsFile()))
                StateFile.replace(home.settingsFile(), Files.readAllBytes(own.settingsFile()), false);
            Home.makePrivate(own.recruitKitDir());
            Home.makePrivate(home.cacheDir());
            Files.createSymbolicLink(home.recruitKitDir(), own.recruitKitDir());
            Map<String, List<String>> options = new HashMap<>(Map.of("slots", List.of("0"), "when", List.of("")));
            if (new AgentClient(own).isRunning()) options.put("port", List.of(""));
            Tenure tenure = new Tenure(0, 0, false, ProcessHandle.current().pid());
            new AgentProcess(home).startInBackground(new StartRequest("batch", null, options, tenure));
            return home;
        } catch (IOException | RuntimeException e) {
            remove(home);
            throw e;
        }
    }

    /** Deletes the pool, except the older files that results replaced. Gives the directories that have those. */
    public static List<Path> remove(Home home) {
        List<Path> kept = SystemFiles.list(home.jobsDir()).stream()
                .map(job -> job.resolve("replaced"))
                .filter(replaced -> !SystemFiles.list(replaced).isEmpty())
                .toList();
        // Records that are still there name batch jobs for a later sweep to remove.
        Stream<Path> records =
                SystemFiles.list(home.recruitsDir()).stream().filter(each -> Files.exists(each.resolve("record.json")));
        Quietly.deleteTree(home.runtimeDir());
        deleteAllBut(
                home.ownDirectory().orElseThrow(),
                Stream.concat(kept.stream(), records).toList());
        return kept;
    }

    private static void deleteAllBut(Path path, List<Path> kept) {
        if (kept.stream().noneMatch(each -> each.startsWith(path))) Quietly.deleteTree(path);
        else if (!kept.contains(path)) SystemFiles.list(path).forEach(entry -> deleteAllBut(entry, kept));
    }
}
