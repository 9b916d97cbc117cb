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
 * each change goes to the whole view by JGroups' reliable multicast.
 */
final class Greetings {
    private static final Messenger.Question<Greeting, Greeting> HELLO =
            new Messenger.Question<>("hello", Greeting.class, Greeting.class);
    private static final Messenger.Topic<Greeting> NEWS = new Messenger.Topic<>("news", Greeting.class);
    private static final Duration PATIENCE = Duration.ofMillis(1900);

    private final Roster roster;
    private final Messenger messenger;
    private final AddressBook book;
    private final PolicyStore policy;
    private final Scheduler scheduler;
    private final long startedAt;
    private final Map<NodeId, CompletableFuture<Boolean>> underway = new ConcurrentHashMap<>();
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
            return ours(false);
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

    Greeting ours(boolean withMembers) {
        List<Greeting.Member> members =
                withMembers ? roster.others().stream().map(Greeting.Member::of).toList() : List.of();
        return new Greeting(roster.self(), counter.getAsLong(), ageMillis(), policy.signed(), members);
    }

    private void learnFrom(NodeId from, Greeting greeting) {
        if (from.equals(greeting.node().id())) learn(greeting);
    }

    /** Takes in what a node said, and greets those that it names and this node does not see. */
    boolean learn(Greeting greeting) {
        policy.offer(greeting.policy());
        if (!isWelcome(greeting.node().contact())) return false;
        book.put(greeting.node().contact());
        roster.heard(greeting.node(), greeting.counter(), scheduler.millis());
        greeting.members().forEach(member -> meet(member.contact()));
        return true;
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

    /** Greets {@code nodes}, and waits for their answers no longer than {@code patience}. */
    void greetAll(Collection<NodeId> nodes, Duration patience) {
        nodes.forEach(this::greet);
        Futures.within(patience, CompletableFuture.allOf(underway.values().toArray(CompletableFuture<?>[]::new)));
    }

    /** Never blocks. */
    void greet(NodeId node) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        if (!active || underway.putIfAbsent(node, done) != null) return;
        scheduler.run(() -> {
            Greeting sent = ours(false);
            Optional<Greeting> answer;
            try {
                answer = messenger.ask(node, HELLO, sent, PATIENCE);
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

    /** Tells everyone that this node or the policy has changed. Never blocks. */
    void announce() {
        if (!active) return;
        // In this order, a node that enters the view meanwhile is told twice, and not never.
        roster.outsideView().forEach(node -> greet(node.id()));
        if (roster.hasView()) messenger.sendToView(NEWS, ours(false));
    }
}
