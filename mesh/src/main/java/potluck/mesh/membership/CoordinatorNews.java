package potluck.mesh.membership;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.mesh.identity.SignedPolicy;
import potluck.platform.time.Scheduler;

/**
 * How a large pool spreads what nodes say of themselves. Each tells the coordinator, which has a circuit to everyone
 * anyway, and that passes it on in bundles. So neither a join nor a change makes a circuit to every member.
 */
final class CoordinatorNews {
    /** {@code known} are the {@link NodeInfo#stamp}s of the nodes that the sender has. */
    private record Report(Greeting greeting, List<Long> known) {}

    private record Told(NodeInfo self, @Nullable SignedPolicy policy, long views) {}

    private static final Messenger.Question<Report, Greeting> REPORT =
            new Messenger.Question<>("report", Report.class, Greeting.class);
    private static final Duration BETWEEN_BUNDLES = Duration.ofMillis(400);
    private static final Duration REPORT_TIMEOUT = Duration.ofSeconds(5);
    // So that a bundle fits in one frame.
    private static final int NODES_IN_BUNDLE = 12;

    private final Roster roster;
    private final Messenger messenger;
    private final Greetings greetings;
    private final Set<NodeId> changed = ConcurrentHashMap.newKeySet();
    private final Runnable spreading;
    private final Runnable reporting;
    // Counts the views after which news may have been missed.
    private final AtomicLong views = new AtomicLong();
    private volatile @Nullable Told told;

    CoordinatorNews(Roster roster, Messenger messenger, Greetings greetings, Scheduler scheduler) {
        this.roster = roster;
        this.messenger = messenger;
        this.greetings = greetings;
        spreading = scheduler.atMostEvery(BETWEEN_BUNDLES, this::spread);
        reporting = scheduler.atMostEvery(BETWEEN_BUNDLES, this::report);
    }

    void listen() {
        messenger.answer(REPORT, (from, report) -> {
            greetings.learnFrom(from, report.greeting());
            Set<Long> known = Set.copyOf(report.known());
            return greetings.ours(roster.others().stream()
                    .filter(node -> !known.contains(node.stamp()))
                    .toList());
        });
        roster.onChange(this::noteChangeOf);
    }

    /** Never blocks. A change of the policy counts as one of this node. */
    void noteChangeOf(NodeId node) {
        if (roster.isCoordinator()) {
            changed.add(node);
            spreading.run();
        } else if (!roster.isOther(node)) reporting.run();
    }

    /** Never blocks. Call it on joining a view, after a merge, and when the coordinator has changed. */
    void catchUp() {
        views.incrementAndGet();
        reporting.run();
    }

    /** Never blocks, and sends nothing if the coordinator has heard all. */
    void repeatIfUnheard() {
        if (!roster.isSmall() && !now().equals(told)) reporting.run();
    }

    private Told now() {
        Greeting ours = greetings.ours(List.of());
        return new Told(ours.node(), ours.policy(), views.get());
    }

    private void report() {
        Told telling = now();
        NodeId coordinator = roster.coordinator().filter(roster::isOther).orElse(null);
        if (!greetings.isActive() || roster.isSmall() || coordinator == null || telling.equals(told)) return;
        Report report = new Report(
                greetings.ours(List.of()),
                roster.all().stream().map(NodeInfo::stamp).toList());
        messenger.ask(coordinator, REPORT, report, REPORT_TIMEOUT).ifPresent(answer -> {
            greetings.learnFrom(coordinator, answer);
            told = telling;
        });
    }

    private void spread() {
        List<NodeInfo> news = List.copyOf(changed).stream()
                .filter(changed::remove)
                .flatMap(node -> roster.find(node).stream())
                .toList();
        if (!greetings.isActive() || roster.isSmall()) return;
        for (int from = 0; from < news.size(); from += NODES_IN_BUNDLE)
            greetings.tellView(news.subList(from, Math.min(news.size(), from + NODES_IN_BUNDLE)));
    }
}
