package potluck.submit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import potluck.platform.Digests;
import potluck.platform.Quietly;
import potluck.platform.host.SystemFiles;
import potluck.platform.settings.SettingsFile;
import potluck.platform.state.AgentLock;
import potluck.platform.state.Home;
import potluck.platform.state.PassingHome;
import potluck.platform.state.StateFile;
import potluck.platform.time.Clock;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Tenure;

/** A pool that is made for one job of {@code run --condor} or {@code --slurm}, and removed with it. */
public final class PassingPool {

    // One that is younger may still be starting its agent.
    private static final Duration ABANDONED_AFTER = Duration.ofMinutes(2);

    private PassingPool() {}

    /** Clears up after agents that were killed, and deletes what finished ones have kept for long enough. */
    static void sweep(Home own, Path parent) {
        long now = Clock.machine().wallMillis();
        List<Path> ended = SystemFiles.list(parent).stream()
                // POTLUCK_HOME may be a directory in which the user has a folder of this name.
                .filter(directory -> directory.getFileName().toString().matches("[0-9a-f]{8}"))
                .filter(directory -> now - directory.toFile().lastModified() > ABANDONED_AFTER.toMillis())
                .filter(directory -> AgentLock.holder(own.at(directory)).isEmpty())
                .sorted(Comparator.comparingLong(
                        directory -> -directory.toFile().lastModified()))
                .toList();

        for (Path directory : ended) {
            Home home = own.at(directory);
            if (AgentClient.embedded().removeRecruits(home.environment()).isPresent()
                    || PassingHome.remove(home).isEmpty()
                    || PassingHome.holdsResults(home)) continue;
            Quietly.deleteTree(directory);
        }
    }

    /** Starts its agent beside the user's own, lending no slots. The agent ends when this process does. */
    public static Home start(Home own) throws IOException {
        Path parent = PassingHome.parent(own);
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
            PassingHome.remove(home);
            throw e;
        }
    }

    /** Stops its agent, removes its batch jobs and its files, and says what is left. */
    static void end(Home home) {
        new AgentProcess(home).stop();
        AgentClient.embedded().removeRecruits(home.environment()).ifPresent(Potluck::report);
        PassingHome.remove(home)
                .forEach(kept -> Subcommand.tell("potluck: the older files that the results replaced are in " + kept));
    }
}
