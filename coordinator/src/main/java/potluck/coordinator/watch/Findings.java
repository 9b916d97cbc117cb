package potluck.coordinator.watch;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.collections4.map.LRUMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.StateFile;
import potluck.protocol.local.Profile;
import potluck.protocol.local.RankTimeline;

/** Keeps deadlocks, profiles and the last timeline beside their jobs' records. A full disk costs only these. */
final class Findings {
    private static final Logger LOG = LoggerFactory.getLogger(Findings.class);
    private static final String DEADLOCK = "deadlock.json";
    private static final String PROFILES = "profiles";
    private static final String TIMELINE = "timeline.json";
    private static final int MAX_LATELY_TRACED = 50;
    private static final int MAX_PROFILES = 100;

    private final Path jobs;
    private final Map<JobId, Boolean> latelyTraced = new LRUMap<>(MAX_LATELY_TRACED);

    Findings(Path jobs) {
        this.jobs = jobs;
    }

    void saveDeadlock(JobId job, Failure deadlock) {
        save(jobs.resolve(job.value()).resolve(DEADLOCK), deadlock);
    }

    /** The last one. */
    Optional<Failure> deadlock(JobId job) {
        return StateFile.readIfSound(jobs.resolve(job.value()).resolve(DEADLOCK), Failure.class);
    }

    synchronized void saveProfile(JobId job, Profile profile) {
        Path folder = jobs.resolve(job.value()).resolve(PROFILES);
        int count = SystemFiles.list(folder).size();
        if (count < MAX_PROFILES) save(folder.resolve(String.format(Locale.ROOT, "%03d.json", count)), profile);
    }

    List<Profile> profiles(JobId job) {
        return SystemFiles.list(jobs.resolve(job.value()).resolve(PROFILES)).stream()
                .flatMap(file -> StateFile.readIfSound(file, Profile.class).stream())
                .toList();
    }

    synchronized void saveTimeline(JobId job, RankTimeline timeline) {
        save(jobs.resolve(job.value()).resolve(TIMELINE), timeline);
        latelyTraced.put(job, true);
    }

    Optional<RankTimeline> timeline(JobId job) {
        return StateFile.readIfSound(jobs.resolve(job.value()).resolve(TIMELINE), RankTimeline.class);
    }

    synchronized List<JobId> latelyTraced() {
        return List.copyOf(latelyTraced.keySet());
    }

    private static void save(Path file, Object finding) {
        try {
            StateFile.writeLazily(file, finding);
        } catch (IOException e) {
            LOG.warn("cannot save {}: {}", file, e.toString());
        }
    }
}
