package potluck.coordinator.attempt;

import potluck.coordinator.plan.JobBundles;
import potluck.coordinator.plan.Layout;
import potluck.coordinator.plan.Submission;
import potluck.core.allocation.Work;
import potluck.protocol.job.OutageTerms;
import potluck.protocol.spec.JobSpec;

/**
 * What one allocation does about outages.
 *
 * @param patienceMillis 0 if it is not patient
 * @param saveMillis how long it wants to save itself before a node is taken back; 0 if it cannot
 */
record Survival(long patienceMillis, long saveMillis) {
    static Survival of(Work work, long patienceMillis) {
        return new Survival(patienceMillis, work.moves() ? Math.max(1, work.warningMillis()) : 0);
    }

    /** Whether the attempt's slots can be taken up by another agent. An overlay or a shared directory goes with this one. */
    boolean keepsSlots(JobSpec spec, Layout layout) {
        return patienceMillis > 0 && !layout.overlay() && !spec.files().isSharedDirectory();
    }

    /** Whether processes that are laid out so outlive their agents. A worker's mounts go with its agent. */
    boolean keepsProcesses(Submission submission, Layout layout, JobBundles bundles) {
        return keepsSlots(submission.request().spec(), layout)
                && !layout.launch().spawns()
                && layout.remoteHosts().stream()
                        .allMatch(host -> !submission.showsFiles(host.runner())
                                && bundles.softwareOn(layout.self(), host).isEmpty());
    }

    OutageTerms terms(boolean kept) {
        return new OutageTerms(patienceMillis, saveMillis, kept, false);
    }
}
