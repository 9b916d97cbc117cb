package potluck.coordinator.watch;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.StateFile;
import potluck.protocol.local.Profile;
import potluck.protocol.local.RankTimeline;
import potluck.protocol.local.StepView;

/** Keeps deadlocks, profiles, and the last timeline and step beside their jobs' records. A full disk costs only these. */
final class Findings {
    private static final Logger LOG = LoggerFactory.getLogger(Findings.class);
    private static final String DEADLOCK = "deadlock.json";
    private static final String PROFILES = "profiles";
    private static final String TIMELINE = "timeline.json";
    private static final String LAST_STEP = "last-step.json";
    private static final int MAX_PROFILES = 100;

    private final Path jobs;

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
    }

    Optional<RankTimeline> timeline(JobId job) {
        return StateFile.readIfSound(jobs.resolve(job.value()).resolve(TIMELINE), RankTimeline.class);
    }

    void saveLastStep(JobId job, StepView step) {
        save(jobs.resolve(job.value()).resolve(LAST_STEP), step);
    }

    Optional<StepView> lastStep(JobId job) {
        return StateFile.readIfSound(jobs.resolve(job.value()).resolve(LAST_STEP), StepView.class);
    }

    private static void save(Path file, Object finding) {
        try {
            StateFile.writeLazily(file, finding);
        } catch (IOException e) {
            LOG.warn("cannot save {}: {}", file, e.toString());
        }
    }
}
