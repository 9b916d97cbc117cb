package potluck.node.reservation;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.GrantedLease;
import potluck.platform.Quietly;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.platform.time.TaskQueue;

/** The patient leases that this node has given, in files, so that an agent that restarts keeps them. */
final class SavedLeases {
    private static final Logger LOG = LoggerFactory.getLogger(SavedLeases.class);

    /** A lease's times mean nothing after the machine has started again. */
    private record Saved(String boot, GrantedLease lease) {}

    private final Path directory;
    private final String boot;
    private final TaskQueue writes;

    SavedLeases(Scheduler scheduler, Path directory, String boot) {
        this.directory = directory;
        this.boot = boot;
        writes = new TaskQueue(scheduler);
    }

    List<GrantedLease> read() {
        List<GrantedLease> leases = new ArrayList<>();
        for (Path file : SystemFiles.list(directory))
            StateFile.readIfSound(file, Saved.class)
                    .filter(saved -> saved.boot().equals(boot))
                    .ifPresentOrElse(saved -> leases.add(saved.lease()), () -> Quietly.deleteTree(file));
        return leases;
    }

    /** A file that lags behind only ends the lease sooner. */
    void save(GrantedLease lease) {
        writes.add(() -> {
            try {
                StateFile.writeLazily(fileOf(lease.attempt()), new Saved(boot, lease));
            } catch (IOException e) {
                LOG.debug("cannot save the lease of {}", lease.attempt(), e);
            }
        });
    }

    void delete(Attempt attempt) {
        writes.add(() -> Quietly.deleteTree(fileOf(attempt)));
    }

    private Path fileOf(Attempt attempt) {
        return directory.resolve(attempt.toString());
    }
}
