package potluck.mesh.membership;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.network.Beacon;
import potluck.mesh.network.Contact;
import potluck.mesh.network.Listener;
import potluck.mesh.network.Scope;
import potluck.mesh.network.Transport;
import potluck.platform.Json;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.host.RdmaPort;
import potluck.platform.settings.PeerAddress;
import potluck.platform.settings.Settings;
import potluck.platform.time.Background;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.platform.time.Uptime;
import potluck.protocol.peer.Handshake;

/** This node's place in the pool: finds it, enters it, stays in touch with it, and leaves. */
public final class Membership implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
    private static final Duration ROUND = Duration.ofSeconds(2);
    private static final int ROUNDS_BETWEEN_CHORES = 3;
    private static final Duration JOIN_PATIENCE = Duration.ofSeconds(5);
    private static final Duration START_PATIENCE = Duration.ofSeconds(3);
    private static final int REMEMBERED_TRIED_AT_START = 12;

    /** What the first member that answered says of the pool. */
    public record Survey(List<String> names, long seniority, boolean machineLendsAlready) {
        public String freeName(String wanted) {
            return NodeNames.unique(wanted, names);
        }
    }

    private record Contacts(List<Contact> contacts) {}

    private static final Messenger.Question<Messenger.Nothing, Contacts> CONTACTS =
            new Messenger.Question<>("contacts", Messenger.Nothing.class, Contacts.class);

    private final Identity identity;
    private final Transport transport;
    private final Roster roster;

    private final List<PeerAddress> peers;
    private final Messenger messenger;
    private final Group group;
    private final Introductions introductions;
    private final MemberFinder scout;
    private final Beacon beacon;
    private final CompletableFuture<Greeting> firstGreeting = new CompletableFuture<>();
    private final CompletableFuture<Failure> ousted = new CompletableFuture<>();
    private final AtomicLong beaconAnsweredAt = new AtomicLong();
    private volatile LongSupplier counter = () -> 0;
    private int round;

    public Membership(
            Identity identity,
            Transport transport,
            Roster roster,
            PolicyStore policy,
            List<PeerAddress> peers,
            Scheduler scheduler) {
        this.identity = identity;
        this.transport = transport;
        this.roster = roster;

        this.peers = peers;
        messenger = new Messenger(roster.self().id(), this::send);
        group = new Group(roster, transport.circuits(), this::likelyMembers, messenger::receive);
        introductions = new Introductions(roster, messenger, transport.book(), policy, () -> counter.getAsLong());
        scout = new MemberFinder(transport, this::met, scheduler);
        beacon = new Beacon(identity.beaconKey(), transport, scheduler);
        policy.onChange(this::enforce);
        messenger.answer(
                CONTACTS, (from, nothing) -> new Contacts(transport.book().all()));
    }

    public Messenger messenger() {
        return messenger;
    }

    /** Completes if this node must stop: it was evicted, or it is a copy of another. */
    public CompletableFuture<Failure> ousted() {
        return ousted;
    }

    private void send(NodeId node, byte[] payload) {
        group.send(node, payload);
    }

    /**
     * Looks for the pool, and tells it nothing yet. With {@code invited}, finding nobody is a failure; a node
     * that is in the pool already starts alone, and keeps looking.
     */
    public Survey survey(List<Endpoint> addresses, boolean invited) {
        transport.start();
        beacon.start(this::heardBeacon);
        announce();
        List<CompletableFuture<Boolean>> visits = new ArrayList<>();
        Stream.of(addresses, agentsOfThisMachine(), remembered())
                .flatMap(List::stream)
                .distinct()
                .filter(endpoint -> !isOwn(endpoint))
                .forEach(endpoint -> visits.add(scout.visit(endpoint)));
        peers.forEach(peer -> visits.add(scout.visit(peer)));
        if (invited) awaitMember();
        else
            Futures.within(
                    START_PATIENCE,
                    CompletableFuture.anyOf(
                            firstGreeting, CompletableFuture.allOf(visits.toArray(CompletableFuture<?>[]::new))));
        List<Greeting.Member> members =
                firstGreeting.isDone() ? firstGreeting.join().everyone() : List.of();
        lookForOriginal(members);
        if (ousted.isDone()) throw ousted.join().exception();
        List<Greeting.Member> others = members.stream()
                .filter(member -> !member.contact().id().equals(roster.self().id()))
                .toList();
        return new Survey(
                others.stream().map(member -> member.contact().name()).toList(),
                others.stream().mapToLong(Greeting.Member::seniority).max().orElse(0) + 1,
                others.stream()
                        .anyMatch(member ->
                                member.lendsOn().equals(roster.self().machine().key())));
    }

    private void awaitMember() {
        long deadline = Uptime.millis() + JOIN_PATIENCE.toMillis();
        while (Futures.within(Duration.ofMillis(500), firstGreeting).isEmpty()) {
            Optional<Failure> refusal = scout.refusal();
            if (refusal.isPresent()) throw refusal.get().exception();
            if (Uptime.millis() > deadline)
                throw scout.unreachable(identity.pool()).exception();
            announce();
        }
    }

    private void announce() {
        beacon.pulse(transport.scope().forAgents(transport.network().interfaces()), true);
    }

    /** The pool may list this id because the agent has just restarted, or because its disk was cloned. */
    private void lookForOriginal(List<Greeting.Member> members) {
        CompletableFuture<?>[] visits = members.stream()
                .filter(member -> member.contact().id().equals(roster.self().id()))
                .flatMap(member -> member.contact().endpoints().stream())
                .filter(endpoint -> !isOwn(endpoint))
                .map(scout::visit)
                .toArray(CompletableFuture<?>[]::new);
        Futures.within(START_PATIENCE, CompletableFuture.allOf(visits));
    }

    /** Each agent takes the first free port, so the earlier ones of this machine are below this one's. */
    private List<Endpoint> agentsOfThisMachine() {
        int end = transport.port() < Settings.DEFAULT_PORT + Listener.PORT_SEARCH ? transport.port() : 0;
        return IntStream.range(Settings.DEFAULT_PORT, end)
                .limit(4)
                .mapToObj(port -> new Endpoint(Nic.LOOPBACK.address(), port))
                .toList();
    }

    private List<Endpoint> remembered() {
        List<Contact> contacts = new ArrayList<>(transport.book().all());
        Collections.reverse(contacts);
        return contacts.stream()
                .flatMap(contact -> contact.endpoints().stream())
                .limit(REMEMBERED_TRIED_AT_START)
                .toList();
    }

    private boolean isOwn(Endpoint endpoint) {
        return roster.self().endpoints().contains(endpoint);
    }

    private void met(Greeting greeting) {
        NodeInfo self = roster.self();
        if (!greeting.node().id().equals(self.id())) {
            if (introductions.learn(greeting)) firstGreeting.complete(greeting);
            if (introductions.isActive()) introductions.tellTheUninformed();
        } else if (greeting.node().incarnation() != self.incarnation()
                && greeting.ageMillis() > introductions.ageMillis()) {
            ousted.complete(
                    Failure.cannot(
                            "this node is a copy of " + greeting.node().name() + ", which is running at "
                                    + greeting.node().endpoints().stream()
                                            .map(Endpoint::toString)
                                            .collect(Collectors.joining(", ")),
                            "both have the same key, as when a disk image is cloned after `potluck join`",
                            "on this machine, run `potluck leave` and join again;\n"
                                    + "to prepare an image, run `potluck leave` before cloning it and let each machine join at its first boot"));
        }
    }

    private void heardBeacon(Endpoint endpoint) {
        if (roster.all().stream().anyMatch(node -> node.endpoints().contains(endpoint))) return;
        // One member is enough for a newcomer: that one names the rest.
        if (!introductions.isActive() && firstGreeting.isDone()) return;
        long now = Uptime.millis();
        if (introductions.isActive() && now - beaconAnsweredAt.get() > 1000) {
            beaconAnsweredAt.set(now);
            announce();
        }
        if (!introductions.isActive() || group.isCoordinator())
            scout.explore(new PeerAddress(endpoint.address(), endpoint.port()));
    }

    private List<NodeId> likelyMembers() {
        Stream<NodeId> named = firstGreeting.isDone()
                ? firstGreeting.join().members().stream()
                        .map(member -> member.contact().id())
                : Stream.of();
        return Stream.concat(roster.others().stream().map(NodeInfo::id), named)
                .filter(node -> !node.equals(roster.self().id()))
                .distinct()
                .toList();
    }

    /** Introduces this node, as {@code wantedName} or the like, and returns once the members have answered. */
    public void enter(String wantedName, LongSupplier logicalClock) {
        counter = logicalClock;
        roster.watch(new Roster.Watcher() {
            @Override
            public void present(NodeInfo node, long theirCounter) {
                if (node.id().equals(roster.self().id())) Background.run(introductions::tellTheUninformed);
                else if (NodeNames.mustYield(roster.self(), node)) Background.run(() -> rename(wantedName));
            }

            @Override
            public void absent(NodeId node) {
                LOG.info("{} is gone", node);
                introductions.lost(node);
            }
        });
        rename(wantedName);
        transport
                .links()
                .handle(
                        Handshake.GREETING,
                        (link, body) -> link.frames()
                                .write(Handshake.ACCEPTED, Json.write(introductions.greeting(false, true))));
        group.connect();
        introductions.start();
        introductions.greetAll(likelyMembers(), Duration.ofSeconds(1));
        Background.every(ROUND, this::keepInTouch);
    }

    private void rename(String wantedName) {
        roster.changeSelf(self -> {
            List<NodeInfo> others = roster.others();
            if (others.stream().noneMatch(other -> NodeNames.mustYield(self, other))) return self;
            long seniority =
                    others.stream().mapToLong(NodeInfo::seniority).max().orElse(0) + 1;
            return self.named(
                    NodeNames.unique(
                            wantedName, others.stream().map(NodeInfo::name).toList()),
                    seniority);
        });
    }

    private void keepInTouch() throws IOException {
        if (!introductions.isActive()) return;
        boolean chores = round++ % ROUNDS_BETWEEN_CHORES == 0;
        roster.dropSilent();
        introductions.seek(chores && group.isCoordinator());
        if (!chores) return;
        List<Nic> nics = transport.network().interfaces();
        Scope scope = transport.scope();
        roster.changeSelf(self ->
                self.on(transport.endpoints(nics), scope.forRanks(nics), RdmaPort.readAll(RdmaPort.SYSFS, nics)));
        beacon.pulse(scope.forAgents(nics), group.isCoordinator());
        for (PeerAddress peer : peers) {
            boolean met = roster.all().stream()
                    .flatMap(node -> node.endpoints().stream())
                    .anyMatch(endpoint ->
                            endpoint.port() == peer.port() && endpoint.address().equals(peer.host()));
            if (!met) scout.explore(peer);
        }
        transport.listenOn(nics);
    }

    private void enforce(Policy changed) {
        if (!changed.admits(identity.credential())) ousted.complete(changed.refusal(identity.credential()));
        introductions.spreadPolicy(roster.self().id().equals(changed.owner()));
        for (Contact contact : transport.book().all()) {
            if (changed.admits(new Credential(contact.id(), contact.invite()))) continue;
            transport.book().forget(contact.id());
            roster.remove(contact.id());
        }
    }

    /** Every member that any other member remembers, whether or not it is on. */
    public List<Contact> contactsKnownToOthers() {
        return messenger.askAll(roster.others(), CONTACTS, new Messenger.Nothing(), START_PATIENCE).values().stream()
                .flatMap(known -> known.contacts().stream())
                .toList();
    }

    /** The address by which a node is best known: the one that this node last reached it on. */
    public Endpoint endpointOf(NodeInfo node) {
        Set<Endpoint> repeated = roster.all().stream()
                .filter(other -> !other.sharesMachineWith(node))
                .flatMap(other -> other.endpoints().stream())
                .collect(Collectors.toSet());
        return Stream.of(
                        transport.book().endpoints(node.id()),
                        transport.reachedOn().stream()
                                .filter(node.endpoints()::contains)
                                .toList(),
                        node.endpoints())
                .flatMap(List::stream)
                .filter(node.endpoints()::contains)
                .min(Comparator.comparing(repeated::contains))
                .orElse(new Endpoint(Nic.LOOPBACK.address(), transport.port()));
    }

    @Override
    public void close() {
        beacon.close();
        if (introductions.isActive()) {
            introductions.stop();
            group.close();
        }
    }
}
