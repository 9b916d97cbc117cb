package potluck.agent.control;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import potluck.coordinator.image.OwnOffers;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.reservation.Limits;
import potluck.mesh.identity.Invite;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.Contact;
import potluck.protocol.local.PolicySummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.StaffMember;
import potluck.protocol.spec.Image;

/** Limits, offers, evictions and the staff itself. */
public final class StaffControls implements OwnOffers.Signer {
    private final Roster roster;
    private final PolicyStore policy;
    private final AddressBook book;
    private final Authority authority;
    final PoolInvites invites;

    public StaffControls(
            Roster roster, PolicyStore policy, AddressBook book, Authority authority, PoolInvites invites) {
        this.roster = roster;
        this.policy = policy;
        this.book = book;
        this.authority = authority;
        this.invites = invites;
    }

    PolicySummary setPolicy(Request.SetPolicy change) throws IOException {
        if (Stream.of(
                        change.maxRanks(),
                        change.maxSlots(),
                        change.maxTimeMillis(),
                        change.maxPatienceMillis(),
                        change.maxGpus())
                .anyMatch(Objects::nonNull))
            authority.change("set the policy", current -> current.withLimits(changed(current.limits(), change)));
        Boolean closed = change.closed();
        if (closed != null) authority.change("set the policy", current -> current.withClosed(closed));
        Policy now = policy.current();
        Limits limits = now.limits();
        return new PolicySummary(
                now.serial(),
                limits.maxRanks(),
                limits.maxSlotsPerSubmitter(),
                limits.maxRunMillis() / 1000,
                limits.maxPatienceMillis() / 1000,
                List.copyOf(now.evicted().values()),
                now.retired().size(),
                now.closed(),
                limits.maxGpus());
    }

    private static Limits changed(Limits was, Request.SetPolicy change) {
        return new Limits(
                Objects.requireNonNullElse(change.maxRanks(), was.maxRanks()),
                Objects.requireNonNullElse(change.maxSlots(), was.maxSlotsPerSubmitter()),
                Objects.requireNonNullElse(change.maxTimeMillis(), was.maxRunMillis()),
                Objects.requireNonNullElse(change.maxPatienceMillis(), was.maxPatienceMillis()),
                Objects.requireNonNullElse(change.maxGpus(), was.maxGpus()));
    }

    /** {@code word} is a name, or an id. The node need not be on. */
    Contact find(String word, String problem) {
        // A name may have passed from a node that is gone to one that is here.
        return Stream.concat(roster.all().stream().map(NodeInfo::contact), book.all().stream())
                .filter(each -> each.name().equals(word) || each.id().value().equals(word))
                .findFirst()
                .orElseThrow(() -> Failure.cannot(
                                problem, "no node that this one has met has that name or id", "see `potluck nodes`")
                        .exception());
    }

    String evict(String word) throws IOException {
        authority.requireStaff("evict a node");
        String problem = "cannot evict " + word;
        Contact contact = find(word, problem);
        if (contact.id().equals(policy.current().owner()))
            throw Failure.usage(problem, "that is the owner's own node", "to end the pool there, run `potluck leave`")
                    .exception();
        if (policy.current().isStaff(contact.id()))
            throw Failure.cannot(
                            problem,
                            "it is on the staff",
                            "first run `potluck staff remove " + contact.name() + "` on " + authority.ownersNode())
                    .exception();
        authority.change(
                "evict a node",
                current -> invites.retiring(current, List.of(contact.invite())).evicting(contact.id(), contact.name()));
        return contact.name();
    }

    /** The owner comes first. */
    List<StaffMember> staff() {
        Policy now = policy.current();
        List<StaffMember> members = new ArrayList<>();
        NodeId owner = now.owner();
        if (owner != null) members.add(member(owner, authority.ownersNode(), true));
        now.staff().forEach((id, name) -> members.add(member(new NodeId(id), name, false)));
        return members;
    }

    private StaffMember member(NodeId node, String lastName, boolean isOwner) {
        return new StaffMember(
                roster.find(node).map(NodeInfo::name).orElse(lastName),
                node,
                isOwner,
                roster.find(node).isPresent());
    }

    String appoint(String word) throws IOException {
        authority.requireOwner("change the staff");
        String problem = "cannot add " + word + " to the staff";
        Contact contact = find(word, problem);
        if (contact.id().equals(policy.current().owner()))
            throw Failure.usage(problem, "that is the owner's own node", "name an assistant's node")
                    .exception();
        authority.change("change the staff", current -> current.withStaff(contact.id(), contact.name()));
        return contact.name();
    }

    /** The invites that the assistant may have in stock are retired. */
    String dismiss(String word) throws IOException {
        authority.requireOwner("change the staff");
        StaffMember member = staff().stream()
                .filter(each -> !each.owner()
                        && (each.name().equals(word) || each.id().value().equals(word)))
                .findFirst()
                .orElseThrow(() -> Failure.usage(
                                "cannot remove " + word + " from the staff",
                                "no assistant has that name or id",
                                "see `potluck staff`")
                        .exception());
        authority.change("change the staff", current -> {
            List<String> stock = invites.unretired(current)
                    .limit(PoolInvites.STOCK)
                    .map(Invite::id)
                    .toList();
            return invites.retiring(current, stock).withStaff(member.id(), null);
        });
        return member.name();
    }

    @Override
    public void requireStaff(String action) {
        authority.requireStaff(action);
    }

    @Override
    public void changeOffers(UnaryOperator<List<Image>> change) throws IOException {
        authority.change("offer software", current -> current.offering(change.apply(current.offers())));
    }
}
