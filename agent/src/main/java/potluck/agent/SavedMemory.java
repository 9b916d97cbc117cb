package potluck.agent;

import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.worker.volunteer.Availability;

/** Keeps on disk what this node should still know after a restart: its name, its peers and the policy. */
final class SavedMemory {
    // A class that joins changes the list of peers many times a second.
    private static final Duration BETWEEN_SAVES = Duration.ofSeconds(10);

    private final Home home;
    private final Startup startup;
    private final Availability availability;
    private @Nullable NodeMemory saved;

    SavedMemory(Scheduler scheduler, Home home, Startup startup, Availability availability) {
        this.home = home;
        this.startup = startup;
        this.availability = availability;
        startup.policy.onChange(changed -> scheduler.run(this::savePolicy));
        availability.onPauseChange(() -> scheduler.run(this::saveNode));
        Runnable saving = scheduler.atMostEvery(BETWEEN_SAVES, this::saveNode);
        startup.roster.onChange(node -> {
            if (startup.roster.isOther(node) && !startup.roster.isSmall()) saving.run();
            else scheduler.run(this::saveNode);
        });
        scheduler.run(this::saveAll);
    }

    private void savePolicy() throws IOException {
        startup.policy.save(home.policyFile());
    }

    private synchronized void saveNode() throws IOException {
        NodeInfo self = startup.roster.self();
        NodeMemory memory = new NodeMemory(
                startup.wantedName, self.name(), self.seniority(), startup.transport.port(), availability.isPaused());
        if (!memory.equals(saved)) StateFile.writeLazily(home.nodeFile(), memory);
        saved = memory;
        startup.transport.book().saveIfChanged(home.peersFile());
    }

    void saveAll() throws IOException {
        try {
            savePolicy();
        } finally {
            saveNode();
        }
    }
}
