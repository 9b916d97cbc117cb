package potluck.mesh.membership;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import potluck.core.NodeId;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.Contact;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;

/**
 * Spreads what nodes say of themselves, and the policy. Two nodes exchange greetings when they first meet. After that,
 * each change goes to the whole view by JGroups' reliable multicast. A large pool has {@link CoordinatorNews} for both.
 */
final class Greetings {
    private static final Messenger.Question<Greeting, Greeting> HELLO =
            new Messenger.Question<>("hello", Greeting.class, Greeting.class);
    private static final Messenger.Topic<Greeting> NEWS = new Messenger.Topic<>("news", Greeting.class);
    private static final Duration ANSWER_TIMEOUT = Duration.ofMillis(1900);

    private static final long COORDINATOR_REMEMBERED_MILLIS = 10_000;
    private static final int FEW = 3;

    private final Roster roster;
    private final Messenger messenger;
    private final AddressBook book;
    private final PolicyStore policy;
    private final Scheduler scheduler;
    private final long startedAt;
    private final Map<NodeId, CompletableFuture<Boolean>> underway = new ConcurrentHashMap<>();
    private final Map<NodeId, Long> otherCoordinators = new ConcurrentHashMap<>();
    private volatile LongSupplier counter = () -> 0;
    private volatile boolean active;

    Greetings(Roster roster, Messenger messenger, AddressBook book, PolicyStore policy, Scheduler scheduler) {
        this.roster = roster;
        this.messenger = messenger;
        this.book = book;
        this.policy = policy;
        this.scheduler = scheduler;
        startedAt = scheduler.millis();
    }

    /** Takes in greetings from now on. */
    void listen(LongSupplier logicalClock) {
        counter = logicalClock;
        messenger.listen(NEWS, this::learnFrom);
        messenger.answer(HELLO, (from, greeting) -> {
            learnFrom(from, greeting);
            return ours(List.of());
        });
    }

    /** Whether this node sends greetings of its own. */
    boolean isActive() {
        return active;
    }

    void setActive(boolean value) {
        active = value;
    }

    long ageMillis() {
        return scheduler.millis() - startedAt;
    }

    Greeting ours(List<NodeInfo> others) {
        return new Greeting(
                roster.self(),
                counter.getAsLong(),
                ageMillis(),
                policy.signed(),
                roster.coordinator()
                        .flatMap(roster::find)
                        .map(NodeInfo::contact)
                        .orElse(null),
                roster.size(),
                others);
    }

    void learnFrom(NodeId from, Greeting greeting) {
        if (from.equals(greeting.node().id())) learn(greeting);
    }

    /** Takes in what a node said. In a small pool, it greets those that the node names and this one does not see. */
    boolean learn(Greeting greeting) {
        policy.offer(greeting.policy());
        if (!isWelcome(greeting.node().contact())) return false;
        book.put(greeting.node().contact());
        roster.heard(greeting.node(), greeting.counter(), scheduler.millis());
        if (Roster.isSmall(greeting.size())) {
            greeting.others().forEach(other -> meet(other.contact()));
            return true;
        }
        for (NodeInfo other : greeting.others()) {
            if (!isWelcome(other.contact())) continue;
            roster.heardOf(other, greeting.counter(), scheduler.millis());
            book.put(roster.find(other.id()).orElse(other).contact());
        }
        Optional.ofNullable(greeting.coordinator()).filter(this::isWelcome).ifPresent(this::noteCoordinator);
        return true;
    }

    /** Two views merge only if their coordinators find each other. */
    private void noteCoordinator(Contact theirs) {
        if (roster.coordinator().equals(Optional.of(theirs.id()))) return;
        if (roster.find(theirs.id()).isEmpty()) book.put(theirs);
        otherCoordinators.put(theirs.id(), scheduler.millis());
    }

    /** Those that nodes of a large pool have lately named, in place of this node's. */
    List<NodeId> otherCoordinators() {
        otherCoordinators.values().removeIf(time -> scheduler.millis() - time > COORDINATOR_REMEMBERED_MILLIS);
        return List.copyOf(otherCoordinators.keySet());
    }

    /** All of {@code nodes} in a small pool, and otherwise a few at random. */
    List<NodeId> sampleOf(List<NodeId> nodes) {
        return roster.isSmall() ? nodes : PoolDiscovery.aFewOf(nodes, FEW).toList();
    }

    /** Greets a node that another has named, unless it is here already. */
    void meet(Contact contact) {
        if (roster.find(contact.id()).isPresent() || !isWelcome(contact)) return;
        book.put(contact);
        greet(contact.id());
    }

    private boolean isWelcome(Contact contact) {
        return roster.isOther(contact.id()) && policy.current().admits(new Credential(contact.id(), contact.invite()));
    }

    /** Greets {@code nodes}, and waits for their answers no longer than {@code timeout}. */
    void greetAll(Collection<NodeId> nodes, Duration timeout) {
        nodes.forEach(this::greet);
        Futures.within(timeout, CompletableFuture.allOf(underway.values().toArray(CompletableFuture<?>[]::new)));
    }

    /** Never blocks. */
    void greet(NodeId node) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        if (!active || underway.putIfAbsent(node, done) != null) return;
        scheduler.run(() -> {
            Greeting sent = ours(List.of());
            Optional<Greeting> answer;
            try {
                answer = messenger.ask(node, HELLO, sent, ANSWER_TIMEOUT);
                answer.ifPresent(theirs -> learnFrom(node, theirs));
            } finally {
                underway.remove(node);
                done.complete(true);
            }
            // A change that was announced meanwhile may have passed this node by.
            if (answer.isPresent()
                    && !(sent.node().equals(roster.self()) && Objects.equals(sent.policy(), policy.signed())))
                greet(node);
        });
    }

    /** Tells a small pool that this node or the policy has changed. Never blocks. */
    void announce() {
        if (!active || !roster.isSmall()) return;
        // In this order, a node that enters the view meanwhile is told twice, and not never.
        roster.outsideView().forEach(node -> greet(node.id()));
        if (roster.hasView()) tellView(List.of());
    }

    void tellView(List<NodeInfo> others) {
        messenger.sendToView(NEWS, ours(others));
    }
}
