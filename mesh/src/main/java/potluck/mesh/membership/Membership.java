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
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jgroups.conf.ClassConfigurator;
import org.jgroups.protocols.pbcast.GMS;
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
import potluck.mesh.network.Route;
import potluck.mesh.network.Transport;
import potluck.platform.Json;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.settings.PeerAddress;
import potluck.platform.settings.Settings;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.peer.Handshake;

/** This node's place in the pool: finds it, enters it, stays in touch with it, and leaves. */
public final class Membership implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
    private static final Duration ROUND = Duration.ofSeconds(2);
    private static final Duration BETWEEN_LOOKS_AT_THE_NETWORK = Duration.ofSeconds(6);
    private static final Duration JOIN_TIMEOUT = Duration.ofSeconds(5);
    // On a slow machine, a new JVM's first handshake alone can take longer than that.
    private static final Duration SLOW_JOIN_TIMEOUT = Duration.ofSeconds(20);
    private static final Duration START_TIMEOUT = Duration.ofSeconds(3);
    private static final int REMEMBERED_TRIED_AT_START = 12;
    private static final int GREETED_IN_A_LARGE_POOL = 2;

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
    private final PolicyStore policy;
    private final List<PeerAddress> peers;
    private final Scheduler scheduler;
    private final PoolDiscovery discovery;
    private final Group group;
    private final Messenger messenger;
    private final Greetings greetings;
    private final CoordinatorNews news;
    private final PoolQuestions questions;
    private final MemberFinder finder;
    private final Beacon beacon;
    private final CompletableFuture<Greeting> firstGreeting = new CompletableFuture<>();
    private final CompletableFuture<Failure> ousted = new CompletableFuture<>();
    private final AtomicLong beaconAnsweredAt = new AtomicLong();
    private final List<Scheduler.Timer> timers = new CopyOnWriteArrayList<>();

    private volatile List<PeerAddress> inviteAddresses = List.of();
    private volatile Set<NodeId> earlierStrangers = Set.of();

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
        this.policy = policy;
        this.peers = peers;
        this.scheduler = scheduler;
        discovery =
                new PoolDiscovery(roster, transport.book(), this::likelyMembers, this::leadsToOtherViews, scheduler);
        group = new Group(roster, transport.circuits(), discovery, scheduler);
        messenger = new Messenger(roster.self().id(), group.carrier(), scheduler);
        greetings = new Greetings(roster, messenger, transport.book(), policy, scheduler);
        news = new CoordinatorNews(roster, messenger, greetings, scheduler);
        questions = new PoolQuestions(roster, greetings, messenger, scheduler);
        finder = new MemberFinder(transport, this::met, scheduler);
        beacon = new Beacon(identity.beaconKey(), transport.network(), transport.scope(), scheduler);
        policy.onChange(this::enforce);
        roster.onChange(node -> transport.circuits().poolSize().set(roster.size()));
        messenger.answer(
                CONTACTS, (from, nothing) -> new Contacts(transport.book().all()));
        transport.circuits().onGoodbye(roster::saidGoodbye);

        roster.takeOtherVersionsFrom(transport.links()::otherVersions);
    }

    /** Loads JGroups' tables and the JSON of a greeting, which takes a while. */
    public static void load() {
        Json.prepare(Greeting.class);
        var unused = ClassConfigurator.getProtocolId(GMS.class);
    }

    public Messenger messenger() {
        return messenger;
    }

    public PoolQuestions questions() {
        return questions;
    }

    /** Completes if this node must stop: it was evicted, or it is a copy of another. */
    public CompletableFuture<Failure> ousted() {
        return ousted;
    }

    /** The names of the members that are in the view, and that this node has no way to. */
    public List<String> outOfReach() {
        return roster.strangers().stream()
                .map(node -> transport.book().find(node).map(Contact::name).orElse(node.value()))
                .sorted()
                .toList();
    }

    /** For each member that speaks another version of the protocol, which node to upgrade. */
    public List<String> versionNotices() {
        return roster.otherVersions().stream()
                .map(other -> other.problem() + "\n  remedy: " + other.remedy())
                .toList();
    }

    /**
     * Looks for the pool, and tells it nothing yet. With {@code invited}, finding nobody is a failure; a node
     * that is in the pool already starts alone, and keeps looking.
     */
    public Survey survey(List<PeerAddress> addresses, boolean invited) {
        inviteAddresses = addresses;
        transport.start();
        beacon.start(this::heardBeacon);
        announce();
        List<CompletableFuture<Boolean>> visits = new ArrayList<>();
        Stream.of(addresses, agentsOfThisMachine(), remembered())
                .flatMap(List::stream)
                .distinct()
                .filter(address -> address.endpoint().filter(this::isOwn).isEmpty())
                .forEach(address -> visits.add(finder.visit(address)));
        peers.forEach(peer -> visits.add(finder.visit(peer)));
        if (invited) awaitMember();
        else
            Futures.within(
                    START_TIMEOUT,
                    CompletableFuture.anyOf(
                            firstGreeting, CompletableFuture.allOf(visits.toArray(CompletableFuture<?>[]::new))));
        List<NodeInfo> members = firstGreeting.isDone() ? firstGreeting.join().everyone() : List.of();
        lookForOriginal(members);
        if (ousted.isDone()) throw ousted.join().exception();
        List<NodeInfo> others = members.stream()
                .filter(member -> !member.id().equals(roster.self().id()))
                .toList();
        return new Survey(
                others.stream().map(NodeInfo::name).toList(),
                others.stream().mapToLong(NodeInfo::seniority).max().orElse(0) + 1,
                others.stream().anyMatch(member -> member.slots() > 0 && member.sharesMachineWith(roster.self())));
    }

    /**
     * Looks for members at the addresses of a fresh invite, since those that this node remembers may all have changed.
     * If it stays alone, it goes on trying them.
     */
    public void lookAt(List<PeerAddress> addresses) {
        inviteAddresses = addresses;
        CompletableFuture<Boolean> met = new CompletableFuture<>();
        CompletableFuture<?>[] visits = othersOf(addresses)
                .map(address -> finder.visit(address).thenAccept(answered -> {
                    if (answered) met.complete(true);
                }))
                .toArray(CompletableFuture<?>[]::new);
        Futures.within(JOIN_TIMEOUT, CompletableFuture.anyOf(met, CompletableFuture.allOf(visits)));
        // The others learn of this node from its greeting, so that a job can follow at once.
        greetings.greetAll(List.of(), Duration.ofSeconds(1));
    }

    private Stream<PeerAddress> othersOf(List<PeerAddress> addresses) {
        return addresses.stream()
                .filter(address -> address.endpoint().filter(this::isOwn).isEmpty());
    }

    /** Present if this node is alone in a pool that has other members. */
    public Optional<Failure> isolation() {
        if (roster.size() > 1
                || !roster.otherVersions().isEmpty()
                || (isOwner() && transport.book().size() == 0)) return Optional.empty();
        return Optional.of(
                finder.refusal()
                        .orElseGet(
                                () -> Failure.tryAgain(
                                        "this node has found no other member of the pool " + identity.pool()
                                                + ", and keeps looking",
                                        "they are off, or they have new addresses" + finder.problemsAt(inviteAddresses),
                                        isOwner()
                                                ? "if they are on, run `potluck invite` here, and `potluck join` with that invite on each of them"
                                                : "if they are on, ask the pool's owner for a fresh invite, and run `potluck join` with it")));
    }

    public boolean isOwner() {
        return roster.self().id().equals(policy.current().owner());
    }

    private void awaitMember() {
        long deadline = scheduler.millis() + JOIN_TIMEOUT.toMillis();
        long latest = scheduler.millis() + SLOW_JOIN_TIMEOUT.toMillis();
        while (Futures.within(Duration.ofMillis(500), firstGreeting).isEmpty()) {
            Optional<Failure> refusal = finder.refusal();
            if (refusal.isPresent()) throw refusal.get().exception();
            if (finder.isUndecided())
                deadline = Math.min(latest, Math.max(deadline, scheduler.millis() + ROUND.toMillis()));
            if (scheduler.millis() > deadline)
                throw finder.unreachable(identity.pool()).exception();
            announce();
        }
    }

    private void announce() {
        beacon.announce(transport.scope().forAgents(transport.network().interfaces()), transport.port());
    }

    /** The pool may list this id because the agent has just restarted, or because its disk was cloned. */
    private void lookForOriginal(List<NodeInfo> members) {
        CompletableFuture<?>[] visits = members.stream()
                .filter(member -> member.id().equals(roster.self().id()))
                .flatMap(member -> member.endpoints().stream())
                .filter(endpoint -> !isOwn(endpoint))
                .map(finder::visit)
                .toArray(CompletableFuture<?>[]::new);
        Futures.within(START_TIMEOUT, CompletableFuture.allOf(visits));
    }

    /** Each agent takes the first free port, so the earlier ones of this machine are below this one's. */
    private List<PeerAddress> agentsOfThisMachine() {
        int end = transport.port() < Settings.DEFAULT_PORT + Listener.PORT_SEARCH ? transport.port() : 0;
        return IntStream.range(Settings.DEFAULT_PORT, end)
                .limit(4)
                .mapToObj(port -> new PeerAddress(Nic.LOOPBACK.address(), port))
                .toList();
    }

    /** The latest first, but those behind NAT last: of a whole class, only one member may have an address that works. */
    private List<PeerAddress> remembered() {
        List<Contact> contacts = new ArrayList<>(transport.book().all());
        Collections.reverse(contacts);
        contacts.sort(Comparator.<Contact, Boolean>comparing(
                        contact -> contact.advertised().isEmpty())
                .thenComparing(contact -> !contact.anchors().isEmpty()));
        return contacts.stream()
                .flatMap(contact -> transport.book().addresses(contact.id()).stream())
                .distinct()
                .limit(REMEMBERED_TRIED_AT_START)
                .toList();
    }

    private boolean isOwn(Endpoint endpoint) {
        return roster.self().endpoints().contains(endpoint);
    }

    private void met(Greeting greeting) {
        NodeInfo self = roster.self();
        if (!greeting.node().id().equals(self.id())) {
            if (greetings.learn(greeting)) firstGreeting.complete(greeting);
            greetings.greet(greeting.node().id());
        } else if (greeting.node().incarnation() != self.incarnation()
                && greeting.ageMillis() > greetings.ageMillis()) {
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
        // A member behind another router may have the same address as the sender.
        if (roster.all().stream()
                .filter(node ->
                        transport.routes().to(node.id()).map(Route::isPlain).orElse(true))
                .anyMatch(node -> node.endpoints().contains(endpoint))) return;
        // One member is enough for a newcomer: that one names the rest.
        if (!greetings.isActive() && firstGreeting.isDone()) return;
        long now = scheduler.millis();
        // Every member hears each answer, so in a large pool only a few give one.
        boolean answers = roster.isSmall()
                || roster.isCoordinator()
                || ThreadLocalRandom.current().nextInt(roster.size()) == 0;
        if (greetings.isActive() && answers && now - beaconAnsweredAt.get() > 1000) {
            beaconAnsweredAt.set(now);
            announce();
        }
        if (!greetings.isActive() || group.isCoordinator())
            finder.explore(new PeerAddress(endpoint.address(), endpoint.port()));
    }

    /** Of a large pool: its coordinator, and a few that can be dialled, which can then relay for this node. */
    private List<NodeId> likelyMembers() {
        List<NodeInfo> named = firstGreeting.isDone() ? firstGreeting.join().everyone() : List.of();
        Stream<NodeId> all =
                Stream.concat(roster.others().stream(), named.stream()).map(NodeInfo::id);
        return (roster.isSmall() ? all : Stream.concat(greetings.otherCoordinators().stream(), aFewToDial().stream()))
                .filter(roster::isOther)
                .distinct()
                .toList();
    }

    private List<NodeId> aFewToDial() {
        return roster.others().stream()
                .filter(node -> node.nat().isEmpty())
                .map(NodeInfo::id)
                .sorted(Comparator.comparingInt(node ->
                        node.value().hashCode() ^ roster.self().id().value().hashCode()))
                .limit(GREETED_IN_A_LARGE_POOL)
                .toList();
    }

    /** Greets the nodes that the coordinator is about to look for, whose answers name their coordinators. */
    private List<NodeId> leadsToOtherViews(List<NodeId> sought) {
        if (!Roster.isSmall(transport.book().size())) sought.forEach(greetings::greet);
        List<NodeId> coordinators = greetings.otherCoordinators();
        coordinators.forEach(greetings::greet);
        return coordinators;
    }

    /** Introduces this node, as {@code wantedName} or the like, and returns once the members have answered. */
    public void enter(String wantedName, LongSupplier logicalClock) {
        roster.watch(new Roster.Watcher() {
            @Override
            public void present(NodeInfo node, long theirCounter) {
                if (!roster.isOther(node.id())) scheduler.run(greetings::announce);
                else if (NodeNames.mustYield(roster.self(), node)) scheduler.run(() -> rename(wantedName));
            }

            @Override
            public void absent(NodeId node) {
                LOG.info("{} is gone", node);
                discovery.lost(node);
            }
        });
        rename(wantedName);
        greetings.listen(logicalClock);
        news.listen();
        group.connect(this::greetStrangers, news::catchUp);
        greetings.setActive(true);
        transport
                .links()
                .handle(
                        Handshake.GREETING,
                        (link, body) ->
                                link.frames().write(Handshake.ACCEPTED, Json.write(greetings.ours(roster.others()))));
        greetings.greetAll(likelyMembers(), Duration.ofSeconds(1));
        describeNetworks(transport.network().interfaces());
        timers.add(scheduler.every(ROUND, this::reconcileWithView));
        timers.add(scheduler.every(BETWEEN_LOOKS_AT_THE_NETWORK, this::followTheNetwork));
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

    /** Sends nothing while the roster and the view agree. */
    private void reconcileWithView() {
        roster.dropSilent(scheduler.millis());
        if (roster.hasView() || roster.isSmall())
            greetings
                    .sampleOf(roster.outsideView().stream().map(NodeInfo::id).toList())
                    .forEach(greetings::greet);
        news.repeatIfUnheard();
        group.suspect(roster.outdated());
        greetStrangers();
    }

    private void greetStrangers() {
        List<NodeId> strangers = roster.strangers();
        if (!roster.isSmall() && !roster.isCoordinator()) {
            // Most are newcomers, whose news is on its way.
            if (strangers.stream().anyMatch(earlierStrangers::contains)) news.catchUp();
            earlierStrangers = Set.copyOf(strangers);
            return;
        }
        strangers.forEach(greetings::greet);
        List<NodeInfo> others = roster.others();
        if (strangers.isEmpty() || others.isEmpty()) return;
        // They may be new to this node, or have moved. Any member can say where they are.
        NodeId guide =
                others.get(ThreadLocalRandom.current().nextInt(others.size())).id();
        messenger.ask(guide, CONTACTS, new Messenger.Nothing(), ROUND.dividedBy(2)).stream()
                .flatMap(known -> known.contacts().stream())
                .filter(contact -> strangers.contains(contact.id()))
                .forEach(greetings::meet);
    }

    private void describeNetworks(List<Nic> nics) {
        NodeInfo.Networks networks = NodeInfo.Networks.of(transport, nics);
        roster.changeSelf(self -> self.on(networks));
    }

    private void followTheNetwork() throws IOException {
        List<Nic> nics = transport.network().interfaces();
        describeNetworks(nics);
        if (group.isCoordinator()) beacon.announce(transport.scope().forAgents(nics), transport.port());
        else beacon.listenOn(transport.scope().forAgents(nics));
        for (PeerAddress peer : peers) {
            boolean met = roster.all().stream()
                    .flatMap(node -> node.endpoints().stream())
                    .anyMatch(endpoint ->
                            endpoint.port() == peer.port() && endpoint.address().equals(peer.host()));
            if (!met) finder.explore(peer);
        }
        if (roster.size() == 1) othersOf(inviteAddresses).forEach(finder::explore);
        transport.listenOn(nics);
    }

    private void enforce(Policy changed) {
        if (!changed.admits(identity.credential())) ousted.complete(changed.refusal(identity.credential()));
        // The coordinator has a circuit to everyone, so it repeats the news in case the owner could not reach them all.
        if (changed.isStaff(roster.self().id()) || group.isCoordinator()) greetings.announce();
        else roster.coordinator().ifPresent(greetings::greet);
        news.noteChangeOf(roster.self().id());
        for (Contact contact : transport.book().all()) {
            if (changed.admits(new Credential(contact.id(), contact.invite()))) continue;
            transport.book().forget(contact.id());
            roster.forget(contact.id());
        }
    }

    /** Every member that any other member remembers, whether or not it is on. */
    public List<Contact> contactsKnownToOthers() {
        return messenger.askAll(roster.others(), CONTACTS, new Messenger.Nothing(), START_TIMEOUT).values().stream()
                .flatMap(known -> known.contacts().stream())
                .toList();
    }

    /** The address by which a node is best known: the one that this node last reached it on. */
    public Endpoint endpointOf(NodeInfo node) {
        // An address that several machines have, such as that of a bridge for containers, tells nobody anything.
        Set<Endpoint> repeated = roster.all().stream()
                .filter(other -> node.endpoints().size() > 1 && !other.sharesMachineWith(node))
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
                .min(Comparator.comparing(Endpoint::isIpv6).thenComparing(repeated::contains))
                .orElse(new Endpoint(Nic.LOOPBACK.address(), transport.port()));
    }

    @Override
    public void close() {
        timers.forEach(Scheduler.Timer::cancel);
        beacon.close();
        greetings.setActive(false);
        group.close();
    }
}
