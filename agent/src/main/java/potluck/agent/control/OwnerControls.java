package potluck.agent.control;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import potluck.coordinator.image.OwnOffers;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.reservation.Limits;
import potluck.mesh.identity.Owner;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.identity.SignedPolicy;
import potluck.mesh.membership.Membership;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.Contact;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Ipv4;
import potluck.platform.settings.PeerAddress;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.protocol.local.PolicySummary;
import potluck.protocol.local.Request;
import potluck.protocol.spec.Image;
import potluck.recruit.Invites;

/** Invites, limits, offers and evictions. They need the owner's key, which only one node has. */
public final class OwnerControls implements Invites, OwnOffers.Signer {
    private static final int OWN_ADDRESSES_IN_INVITE = 3;
    private static final int ADVERTISED_IN_INVITE = 3;
    private static final int ADDRESSES_IN_INVITE = 6;

    private final Home home;
    private final Roster roster;
    private final Membership membership;
    private final PolicyStore policy;
    private final AddressBook book;

    public OwnerControls(Home home, Roster roster, Membership membership, PolicyStore policy, AddressBook book) {
        this.home = home;
        this.roster = roster;
        this.membership = membership;
        this.policy = policy;
        this.book = book;
    }

    private Owner owner(String action) {
        String name = Optional.ofNullable(policy.current().owner())
                .flatMap(book::find)
                .map(Contact::name)
                .orElse("the node that created the pool");
        return Owner.load(home)
                .orElseThrow(() -> Failure.cannot(
                                "only the pool's owner can " + action,
                                "this node does not have the owner's key",
                                "run the command on " + name)
                        .exception());
    }

    public synchronized String invite(boolean retire) throws IOException {
        Owner owner = owner("invite");
        if (retire) publish(owner, retiring(policy.current(), owner.inviteId()));
        if (policy.current().retired().containsKey(owner.inviteId())) {
            owner = owner.withNewInvite();
            StateFile.write(home.ownerFile(), owner);
        }
        return owner.invite(addresses()).encode();
    }

    @Override
    public void requireOwner() {
        owner("recruit");
    }

    @Override
    public Issued issueForRecruits() {
        Owner owner = owner("recruit").withNewInvite();
        return new Issued(owner.inviteId(), owner.invite(addresses()).encode());
    }

    @Override
    public synchronized void retire(String id, List<NodeId> staying) throws IOException {
        if (!staying.equals(policy.current().retired().get(id)))
            publish(owner("recruit"), policy.current().keepingOnly(id, staying));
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

    /** Those that joined while this node was off are known to the others, and would be cut off if left out. */
    private Policy retiring(Policy current, String invite) {
        List<NodeId> staying = Stream.of(
                        Stream.of(roster.self().contact()),
                        book.all().stream(),
                        membership.contactsKnownToOthers().stream())
                .flatMap(contacts -> contacts)
                .filter(contact -> contact.invite().equals(invite))
                .map(Contact::id)
                .distinct()
                .toList();
        return current.retiring(invite, staying);
    }

    public synchronized PolicySummary setLimits(Request.SetPolicy change) throws IOException {
        Limits was = policy.current().limits();
        if (change.maxRanks() != null
                || change.maxSlots() != null
                || change.maxTimeMillis() != null
                || change.maxPatienceMillis() != null) {
            publish(
                    owner("set the policy"),
                    policy.current()
                            .withLimits(new Limits(
                                    Objects.requireNonNullElse(change.maxRanks(), was.maxRanks()),
                                    Objects.requireNonNullElse(change.maxSlots(), was.maxSlotsPerSubmitter()),
                                    Objects.requireNonNullElse(change.maxTimeMillis(), was.maxRunMillis()),
                                    Objects.requireNonNullElse(change.maxPatienceMillis(), was.maxPatienceMillis()))));
        }
        Policy now = policy.current();
        Limits limits = now.limits();
        return new PolicySummary(
                now.serial(),
                limits.maxRanks(),
                limits.maxSlotsPerSubmitter(),
                limits.maxRunMillis() / 1000,
                limits.maxPatienceMillis() / 1000,
                List.copyOf(now.evicted().values()),
                now.retired().size());
    }

    /** {@code word} is a name, or an id. The node need not be on. */
    public synchronized String evict(String word) throws IOException {
        Owner owner = owner("evict a node");
        if (word.equals(roster.self().name()) || word.equals(roster.self().id().value())) {
            throw Failure.usage(
                            "cannot evict " + word,
                            "that is the owner's own node",
                            "to end the pool here, run `potluck leave`")
                    .exception();
        }
        // A name may have passed from a node that is gone to one that is here.
        Contact contact = Stream.concat(roster.others().stream().map(NodeInfo::contact), book.all().stream())
                .filter(each -> each.name().equals(word) || each.id().value().equals(word))
                .findFirst()
                .orElseThrow(() -> Failure.cannot(
                                "cannot evict " + word,
                                "no node that this one has met has that name or id",
                                "see `potluck nodes`")
                        .exception());
        publish(owner, retiring(policy.current(), contact.invite()).evicting(contact.id(), contact.name()));
        return contact.name();
    }

    @Override
    public void requireOwner(String action) {
        owner(action);
    }

    @Override
    public synchronized void changeOffers(UnaryOperator<List<Image>> change) throws IOException {
        publish(
                owner("offer software"),
                policy.current().offering(change.apply(policy.current().offers())));
    }

    /** On disk first: a serial that others have seen must never be used again. */
    private void publish(Owner owner, Policy changed) throws IOException {
        SignedPolicy signed = owner.sign(changed);
        StateFile.write(home.policyFile(), signed);
        policy.offer(signed);
    }
}
