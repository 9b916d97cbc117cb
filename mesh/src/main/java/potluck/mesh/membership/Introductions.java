package potluck.mesh.membership;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import potluck.core.NodeId;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.Contact;
import potluck.platform.time.Background;
import potluck.platform.time.Futures;
import potluck.platform.time.Uptime;

/** Tells members about this node and learns about them, by id, so that the roster and the policy spread. */
final class Introductions {
    private static final Messenger.Question<Greeting, Greeting> HELLO =
            new Messenger.Question<>("hello", Greeting.class, Greeting.class);
    private static final Messenger.Topic<Goodbye> GOODBYE = new Messenger.Topic<>("goodbye", Goodbye.class);
    private static final Duration PATIENCE = Duration.ofMillis(1900);
    private static final long RECENTLY_LOST_MILLIS = TimeUnit.MINUTES.toMillis(10);
    private static final int LOST_SOUGHT_EACH_ROUND = 4;
    private static final int POLICY_FAN_OUT = 3;

    private record Goodbye(int incarnation) {}

    private final Roster roster;
    private final Messenger messenger;
    private final AddressBook book;
    private final PolicyStore policy;
    private final LongSupplier counter;
    private final long startedAt = Uptime.millis();
    private final Map<NodeId, CompletableFuture<Boolean>> underway = new ConcurrentHashMap<>();

    // The serial of this node's description that each member is known to have.
    private final Map<NodeId, Long> told = new ConcurrentHashMap<>();
    private final Map<NodeId, Long> lostAt = new ConcurrentHashMap<>();
    private volatile boolean active;

    Introductions(Roster roster, Messenger messenger, AddressBook book, PolicyStore policy, LongSupplier counter) {
        this.roster = roster;
        this.messenger = messenger;
        this.book = book;
        this.policy = policy;
        this.counter = counter;
    }

    void start() {
        active = true;
        messenger.answer(HELLO, (from, greeting) -> {
            boolean stranger = roster.find(from).isEmpty();
            if (from.equals(greeting.node().id()) && learn(greeting) && stranger)
                told.put(from, roster.self().serial());
            return greeting(false, greeting.wantsMembers());
        });
        messenger.listen(
                GOODBYE,
                (from, goodbye) -> roster.find(from)
                        .filter(node -> node.incarnation() == goodbye.incarnation())
                        .ifPresent(node -> roster.remove(from)));
    }

    boolean isActive() {
        return active;
    }

    long ageMillis() {
        return Uptime.millis() - startedAt;
    }

    Greeting greeting(boolean wantsMembers, boolean withMembers) {
        List<Greeting.Member> members =
                withMembers ? roster.others().stream().map(Greeting.Member::of).toList() : List.of();
        return new Greeting(roster.self(), counter.getAsLong(), ageMillis(), policy.signed(), wantsMembers, members);
    }

    /** Takes in what a node said, and greets those it sees that this node does not. */
    boolean learn(Greeting greeting) {
        policy.offer(greeting.policy());
        if (!isWelcome(greeting.node().contact())) return false;
        book.put(greeting.node().contact());
        lostAt.remove(greeting.node().id());
        roster.heard(greeting.node(), greeting.counter());
        for (Greeting.Member member : greeting.members()) {
            Contact contact = member.contact();
            if (roster.find(contact.id()).isPresent() || !isWelcome(contact)) continue;
            book.put(contact);
            greet(contact.id(), false);
        }
        return true;
    }

    private boolean isWelcome(Contact contact) {
        return !contact.id().equals(roster.self().id())
                && policy.current().admits(new Credential(contact.id(), contact.invite()));
    }

    /** Greets {@code nodes}, and waits for their answers no longer than {@code patience}. */
    void greetAll(Collection<NodeId> nodes, Duration patience) {
        nodes.forEach(node -> greet(node, false));
        Futures.within(patience, CompletableFuture.allOf(underway.values().toArray(CompletableFuture<?>[]::new)));
    }

    private void greet(NodeId node, boolean wantsMembers) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        if (!active || underway.putIfAbsent(node, done) != null) return;
        Background.run(() -> {
            try {
                Greeting ours = greeting(wantsMembers, false);
                Optional<Greeting> answer = messenger
                        .ask(node, HELLO, ours, PATIENCE)
                        .filter(theirs -> theirs.node().id().equals(node));
                if (answer.isPresent() && learn(answer.get()))
                    told.put(node, ours.node().serial());
            } finally {
                underway.remove(node);
                done.complete(true);
            }
        });
    }

    void lost(NodeId node) {
        told.remove(node);
        lostAt.put(node, Uptime.millis());
    }

    /** The owner tells everyone. Others pass it to a few, in case the owner cannot reach them. */
    void spreadPolicy(boolean toEveryone) {
        List<NodeId> nodes = roster.others().stream().map(NodeInfo::id).toList();
        sample(nodes, toEveryone ? nodes.size() : POLICY_FAN_OUT).forEach(told::remove);
        tellTheUninformed();
    }

    void tellTheUninformed() {
        long serial = roster.self().serial();
        for (NodeInfo node : roster.others()) {
            if (told.getOrDefault(node.id(), -1L) < serial) greet(node.id(), false);
        }
    }

    /** One round of keeping in touch. It sends nothing in a settled pool whose members are all there. */
    void seek(boolean alsoTheLongLost) {
        tellTheUninformed();
        roster.outsideView().forEach(node -> greet(node.id(), false));
        List<NodeId> strangers = roster.strangers();
        strangers.forEach(node -> greet(node, false));
        // Any member can say where the strangers are.
        if (!strangers.isEmpty()) sample(roster.others(), 1).forEach(node -> greet(node.id(), true));
        lostAt.values().removeIf(time -> Uptime.millis() - time > RECENTLY_LOST_MILLIS);
        List<NodeId> absent = book.all().stream()
                .filter(this::isWelcome)
                .map(Contact::id)
                .filter(node -> roster.find(node).isEmpty())
                .toList();
        List<NodeId> sought = alsoTheLongLost
                ? absent
                : absent.stream().filter(lostAt::containsKey).toList();
        sample(sought, LOST_SOUGHT_EACH_ROUND).forEach(node -> greet(node, true));
    }

    private static <T> List<T> sample(List<T> items, int count) {
        List<T> shuffled = new ArrayList<>(items);
        Collections.shuffle(shuffled);
        return shuffled.subList(0, Math.min(count, shuffled.size()));
    }

    void stop() {
        active = false;
        roster.others()
                .forEach(node -> messenger.send(
                        node.id(), GOODBYE, new Goodbye(roster.self().incarnation())));
    }
}
