package potluck.dashboard;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.RecentJobs;
import potluck.platform.time.Clock;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.NodeSummary;

/** Looks at the pool. A look costs every node two messages, so all open pages share it. */
final class PoolSampler {
    private static final long FRESH_MILLIS = 900;
    private static final long FRESH_MILLIS_PER_NODE = 10;

    private final Clock clock;
    private final String pool;
    private final Supplier<List<NodeSummary>> nodes;
    private final Supplier<RecentJobs.Look> jobs;
    private final Supplier<Optional<DoctorReport>> doctor;
    private final JobHistory history = new JobHistory();
    private @Nullable PoolView latest;
    private long staleAtMillis;

    PoolSampler(
            Clock clock,
            String pool,
            Supplier<List<NodeSummary>> nodes,
            Supplier<RecentJobs.Look> jobs,
            Supplier<Optional<DoctorReport>> doctor) {
        this.clock = clock;
        this.pool = pool;
        this.nodes = nodes;
        this.jobs = jobs;
        this.doctor = doctor;
    }

    synchronized PoolView view() {
        if (latest == null || clock.millis() >= staleAtMillis) {
            List<NodeSummary> members = nodes.get();
            RecentJobs.Look look = jobs.get();
            String self = members.stream()
                    .filter(NodeSummary::self)
                    .map(NodeSummary::name)
                    .findFirst()
                    .orElse("");
            long now = clock.wallMillis();
            latest = new PoolView(
                    pool,
                    now,
                    members,
                    history.update(look.jobs(), look.silent(), self, now),
                    doctor.get().orElse(null));
            staleAtMillis = clock.millis() + Math.max(FRESH_MILLIS, members.size() * FRESH_MILLIS_PER_NODE);
        }
        return latest;
    }
}
