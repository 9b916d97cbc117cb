package potluck.agent.control;

import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.identity.Invite;
import potluck.mesh.identity.JoinCode;
import potluck.mesh.identity.Owner;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Membership;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.CodeDesk;
import potluck.mesh.network.Contact;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Ipv4;
import potluck.platform.settings.PeerAddress;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.CodeSummary;
import potluck.recruit.Invites;

/**
 * The pool's invites. They are one series, which follows from the owner's keys, and the first that is not retired is in use. Each assistant keeps a
 * stock of the next few, and so can invite and evict while the owner is off.
 */
public final class PoolInvites implements Invites {
    static final int STOCK = 16;

    private static final int OWN_ADDRESSES_IN_INVITE = 3;
    private static final int ADVERTISED_IN_INVITE = 3;
    private static final int ADDRESSES_IN_INVITE = 6;
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(3);

    private record Stock(List<String> invites) {}

    private static final Messenger.Question<Messenger.Nothing, Stock> RESTOCK =
            new Messenger.Question<>("invites", Messenger.Nothing.class, Stock.class);

    private final Home home;
    private final Roster roster;
    private final Membership membership;
    private final PolicyStore policy;
    private final AddressBook book;
    private final Authority authority;
    private final CodeDesk desk;

    public PoolInvites(
            Scheduler scheduler,
            Home home,
            Roster roster,
            Membership membership,
            PolicyStore policy,
            AddressBook book,
            Authority authority,
            CodeDesk desk) {
        this.home = home;
        this.roster = roster;
        this.membership = membership;
        this.policy = policy;
        this.book = book;
        this.authority = authority;
        this.desk = desk;
        membership.messenger().answer(RESTOCK, (from, nothing) -> stockFor(from));
        Runnable restock = scheduler.atMostEvery(Duration.ofSeconds(1), this::restock);
        policy.onChange(changed -> {
            if (changed.staff().containsKey(roster.self().id().value())) restock.run();
        });
        roster.onChange(node -> {
            if (node.equals(policy.current().owner()) && authority.isAssistant()) restock.run();
        });
    }

    private Stock stockFor(NodeId node) {
        Policy now = policy.current();
        return new Stock(unretired(now)
                .limit(now.isStaff(node) ? STOCK : 0)
                .map(Invite::encode)
                .toList());
    }

    private synchronized void restock() throws IOException {
        NodeId owner = policy.current().owner();
        if (owner == null
                || roster.find(owner).isEmpty()
                || unretired(policy.current()).limit(STOCK).count() == STOCK) return;
        Optional<Stock> stock = membership.messenger().ask(owner, RESTOCK, new Messenger.Nothing(), ANSWER_TIMEOUT);
        if (stock.isPresent() && !stock.get().invites().isEmpty()) StateFile.write(home.invitesFile(), stock.get());
    }

    /** The one in use, and those that follow it as far as this node has them. They have no addresses. */
    Stream<Invite> unretired(Policy now) {
        return authority
                .ownersKey()
                .map(owner -> Stream.iterate(owner, Owner::withNextInvite).map(each -> each.invite(List.of())))
                .orElseGet(() -> StateFile.readIfSound(home.invitesFile(), Stock.class).stream()
                        .flatMap(stock -> stock.invites().stream())
                        .map(Invite::parse))
                .filter(invite -> !now.retired().containsKey(invite.id()));
    }

    private Invite inUse() throws IOException {
        authority.requireStaff("invite");
        if (unretired(policy.current()).findFirst().isEmpty()) restock();
        return unretired(policy.current())
                .findFirst()
                .orElseThrow(() -> Failure.tryAgain(
                                "this node has no invite to give",
                                "an assistant gets " + STOCK
                                        + " at a time from the owner's node, which it has not met since it ran out",
                                "start the agent on " + authority.ownersNode() + " for a moment")
                        .exception())
                .at(addresses());
    }

    /** Those that joined while this node was off are known to the others, and would be cut off if left out. */
    Policy retiring(Policy current, List<String> invites) {
        List<Contact> known = Stream.of(
                        Stream.of(roster.self().contact()),
                        book.all().stream(),
                        membership.contactsKnownToOthers().stream())
                .flatMap(contacts -> contacts)
                .toList();
        Policy changed = current;
        for (String invite : invites)
            changed = changed.retiring(
                    invite,
                    known.stream()
                            .filter(contact -> contact.invite().equals(invite))
                            .map(Contact::id)
                            .distinct()
                            .toList());
        return changed;
    }

    String invite(boolean retire) throws IOException {
        if (retire) {
            List<String> old = List.of(inUse().id());
            authority.change("invite", current -> retiring(current, old));
        }
        return inUse().encode();
    }

    CodeSummary code(Duration lifetime) throws IOException {
        Invite invite = inUse();
        JoinCode code = desk.open(
                lifetime,
                () -> Optional.of(invite.encode())
                        .filter(any -> !policy.current().retired().containsKey(invite.id())));
        NodeInfo self = roster.self();
        return new CodeSummary(
                code.text(),
                self.advertised().stream()
                        .findFirst()
                        .orElseGet(() -> PeerAddress.of(membership.endpointOf(self)))
                        .toString());
    }

    @Override
    public void requireOwner() {
        authority.requireOwner("recruit");
    }

    @Override
    public Issued issueForRecruits() {
        Invite invite = authority.requireOwner("recruit").withNewInvite().invite(addresses());
        return new Issued(invite.id(), invite.encode());
    }

    @Override
    public void retire(String id, List<NodeId> staying) throws IOException {
        if (!staying.equals(policy.current().retired().get(id)))
            authority.change("recruit", current -> current.keepingOnly(id, staying));
    }

    /** Other members' too, so that the invite works while this node is off. Those that outsiders can use come first. */
    private List<PeerAddress> addresses() {
        NodeInfo self = roster.self();
        List<NodeInfo> others = roster.others().stream()
                .sorted(Comparator.comparing(node -> node.nat().isPresent()))
                .toList();
        Stream<PeerAddress> advertised = roster.all().stream()
                .flatMap(node -> node.advertised().stream())
                .distinct()
                .limit(ADVERTISED_IN_INVITE);
        Stream<Endpoint> own = Stream.concat(Stream.of(membership.endpointOf(self)), self.endpoints().stream())
                .filter(endpoint -> !endpoint.isIpv6())
                .distinct()
                .limit(OWN_ADDRESSES_IN_INVITE);
        Stream<Endpoint> ownIpv6 =
                self.endpoints().stream().filter(Endpoint::isIpv6).limit(1);
        // Where this node reached a member may be a forwarded port, of which the member does not know.
        Stream<Endpoint> theirs = others.stream()
                .map(node -> book.lastGood(node.id())
                        .filter(endpoint -> !Ipv4.isLoopback(endpoint.address()))
                        .orElseGet(() -> membership.endpointOf(node)));
        return Stream.concat(
                        advertised,
                        Stream.of(own, ownIpv6, theirs)
                                .flatMap(some -> some)
                                .map(PeerAddress::of)
                                .distinct()
                                .limit(ADDRESSES_IN_INVITE))
                .distinct()
                .toList();
    }
}
