package potluck.coordinator.slots;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.core.NodeId;
import potluck.core.array.TaskCounts;
import potluck.core.reservation.WaitReason;
import potluck.protocol.local.JobSummary;
import potluck.protocol.spec.JobSpec;

/** What {@code jobs} shows of one unfinished job. */
public final class JobStatus {
    private final JobRequest request;
    private final String submitter;
    private final long submitted;
    private int ranks;
    private int restarts;
    private int tasks;
    private @Nullable String hostfile;
    private List<JobSummary.Place> places = List.of();
    private @Nullable String network;
    private @Nullable String reason;
    private @Nullable Long started;

    JobStatus(JobRequest request, String submitter, long submitted) {
        this.request = request;
        this.submitter = submitter;
        this.submitted = submitted;
        JobSpec.Ranks asked = request.spec().size().ranks();
        ranks = asked == null ? 0 : asked.min();
    }

    public synchronized JobSummary summary(boolean idle) {
        return new JobSummary(
                request.id(),
                started == null ? "waiting" : idle ? "idle" : "running",
                ranks,
                submitter,
                request.user(),
                request.shownProgram(),
                null,
                hostfile,
                places,
                network,
                started == null ? request.gate().whyClosed().orElse(reason) : reason,
                null,
                submitted,
                started,
                null,
                request.name(),
                restarts,
                tasks == 0 ? null : TaskCounts.allWaiting(tasks));
    }

    synchronized JobStatus ofArray(int count) {
        tasks = count;
        return this;
    }

    synchronized int restarts() {
        return restarts;
    }

    synchronized void hasRun(int times) {
        restarts = times;
    }

    public synchronized void waitsFor(@Nullable String words) {
        reason = words;
    }

    synchronized void requeued(boolean ran) {
        if (ran) restarts++;
        places = List.of();
        network = null;
        started = null;
    }

    synchronized void waitsFor(WaitReason why, String words) {
        if (request.spec().size().isEachNode())
            ranks = why.wantedSlots() / request.spec().size().slotsPerRank();
        reason = words;
    }

    /** {@code filesOn} says how a worker gets the files. */
    synchronized void runsOn(
            List<Host> hosts, @Nullable String newHostfile, Function<NodeId, String> filesOn, long wallMillis) {
        ranks = hosts.stream().mapToInt(Host::ranks).sum();
        hostfile = newHostfile;
        places = new ArrayList<>();
        for (Host host : hosts) {
            String files = host.local() ? "local" : filesOn.apply(host.runner().id());
            host.parts()
                    .forEach(part -> places.add(new JobSummary.Place(part.node().name(), part.slots(), files)));
        }
        reason = null;
        if (started == null) started = wallMillis;
    }

    synchronized void usesOverlay(boolean overlay) {
        network = overlay ? "overlay" : "direct";
    }
}
