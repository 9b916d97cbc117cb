package potluck.agent.api;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import potluck.agent.host.Digests;
import potluck.agent.host.SystemFiles;
import potluck.agent.settings.SettingsFile;

/** A pool that is made for one job of {@code run --condor} or {@code --slurm}, and removed with it. */
public final class PassingPool {
    private PassingPool() {}

    /** Starts its agent beside the user's own, lending no slots. The agent ends when this process does. */
    public static Home start(Home own) throws IOException {
        Home home = own.at(own.stateDir().resolve("passing").resolve(Digests.randomHex(4)));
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
        Quietly.deleteTree(home.runtimeDir());
        deleteAllBut(home.ownDirectory().orElseThrow(), kept);
        return kept;
    }

    private static void deleteAllBut(Path path, List<Path> kept) {
        if (kept.stream().noneMatch(each -> each.startsWith(path))) Quietly.deleteTree(path);
        else if (!kept.contains(path)) SystemFiles.list(path).forEach(entry -> deleteAllBut(entry, kept));
    }
}
