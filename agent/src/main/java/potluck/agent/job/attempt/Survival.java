package potluck.agent.job.attempt;

import org.jspecify.annotations.Nullable;
import potluck.agent.job.output.OutputMarks;
import potluck.agent.job.plan.JobBundles;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.plan.Layout;
import potluck.agent.job.plan.Submission;
import potluck.core.NodeId;
import potluck.core.allocation.Work;
import potluck.protocol.job.OutageTerms;
import potluck.protocol.spec.JobSpec;

/**
 * What one attempt does about outages.
 *
 * @param patienceMillis 0 if it is not patient
 * @param marks only if its processes outlive their agents
 * @param resumes whether they have, so that this agent only attaches to them
 */
record Survival(
        long patienceMillis, long saveMillis, @Nullable OutputMarks marks, boolean resumes) {
    static Survival of(Work work, long patienceMillis, @Nullable OutputMarks marks, boolean resumes) {
        return new Survival(patienceMillis, work.moves() ? Math.max(1, work.warningMillis()) : 0, marks, resumes);
    }

    /** A mount or an overlay is served by the agents, and goes with them. */
    static boolean canOutliveAgents(Submission job, Layout layout, JobBundles bundles) {
        JobSpec spec = job.request().spec();
        return job.request().role() == JobRequest.Role.PROGRAMS
                && !spec.start().isArray()
                && !spec.files().isLive()
                && !spec.files().isSharedDirectory()
                && !layout.overlay()
                && !layout.launch().spawns()
                && layout.remoteHosts().stream()
                        .allMatch(
                                host -> bundles.softwareOn(layout.self(), host).isEmpty());
    }

    boolean isKept() {
        return marks != null;
    }

    OutageTerms termsFor(NodeId node) {
        return new OutageTerms(
                patienceMillis, saveMillis, isKept(), resumes && marks != null ? marks.framesFrom(node) : -1);
    }
}
