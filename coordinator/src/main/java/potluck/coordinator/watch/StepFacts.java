package potluck.coordinator.watch;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Layout;
import potluck.coordinator.plan.StepPlan;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;

/**
 * What does not change while a step runs.
 *
 * @param paths how this node reaches another, in a few words
 */
record StepFacts(int number, @Nullable Integer task, JobSource source, StepPlan plan, Function<NodeId, String> paths) {
    Layout layout() {
        return plan.layout();
    }

    JobId job() {
        return source.request().id();
    }

    String command() {
        return source.request().shownProgram();
    }

    int size() {
        return layout().launch().ranks();
    }

    boolean isScript() {
        return source.request().role() != JobRequest.Role.PROGRAMS;
    }

    boolean isStepOfScript() {
        return source.request().spec().launch().isInScript();
    }

    Host hostOf(int rank) {
        return layout().hosts().stream()
                .filter(host -> host.has(rank))
                .findFirst()
                .orElseThrow();
    }

    /** The one that lends its slot. */
    NodeInfo nodeOf(int rank) {
        Host host = hostOf(rank);
        int end = host.firstRank();
        for (Host.Part part : host.parts()) {
            end += part.ranks();
            if (rank < end) return part.node();
        }
        return host.runner();
    }

    String pathTo(int rank) {
        Host host = hostOf(rank);
        return host.local()
                ? "this machine"
                : paths.apply(host.runner().id()) + (layout().overlay() ? ", overlay" : "");
    }
}
