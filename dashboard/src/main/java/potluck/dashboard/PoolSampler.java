package potluck.dashboard;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.RecentJobs;
import potluck.mesh.identity.Policy;
import potluck.platform.time.Clock;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.NodeSummary;

/** Looks at the pool. A look costs every node two messages, so all open pages share it. */
final class PoolSampler {
    private static final long FRESH_MILLIS = 900;
    private static final long FRESH_MILLIS_PER_NODE = 10;

    private final Clock clock;
    private final String pool;
    private final Supplier<Policy> policy;
    private final Supplier<List<NodeSummary>> nodes;
    private final Supplier<RecentJobs.Look> jobs;
    private final Supplier<Optional<DoctorReport>> doctor;
    private final JobHistory history = new JobHistory();
    private @Nullable PoolView latest;
    private long staleAtMillis;

    PoolSampler(
            Clock clock,
            String pool,
            Supplier<Policy> policy,
            Supplier<List<NodeSummary>> nodes,
            Supplier<RecentJobs.Look> jobs,
            Supplier<Optional<DoctorReport>> doctor) {
        this.clock = clock;
        this.pool = pool;
        this.policy = policy;
        this.nodes = nodes;
        this.jobs = jobs;
        this.doctor = doctor;
    }

    synchronized PoolView view() {
        if (latest == null || clock.millis() >= staleAtMillis) {
            List<NodeSummary> members = nodes.get();
            RecentJobs.Look look = jobs.get();
            Policy rules = policy.get();
            long now = clock.wallMillis();
            latest = new PoolView(
                    pool,
                    now,
                    rules.closed(),
                    offers(rules, members),
                    members,
                    history.update(look, now),
                    doctor.get().orElse(null));
            staleAtMillis = clock.millis() + Math.max(FRESH_MILLIS, members.size() * FRESH_MILLIS_PER_NODE);
        }
        return latest;
    }

    private static List<PoolView.Offer> offers(Policy rules, List<NodeSummary> members) {
        return rules.offers().stream()
                .map(image -> new PoolView.Offer(
                        image.name(),
                        image.arch(),
                        members.stream().anyMatch(node -> node.id().equals(image.offeredBy()))))
                .toList();
    }
}
