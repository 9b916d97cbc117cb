package potluck.mesh.identity;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.reservation.Limits;
import potluck.protocol.spec.Image;

/**
 * The pool's rules. The owner and the staff may change them without having heard of each other's changes, so any two versions can be merged.
 *
 * @param serial higher than that of every version that this one was made from
 * @param owner the owner's node; null until a policy has arrived
 * @param evicted the names of evicted nodes, by id
 * @param retired for each retired invite, the nodes that it let in and that stay
 * @param offers the software that members may use, the newest first
 * @param closed whether only the owner and the staff may submit jobs
 * @param staff the names of the owner's assistants, by id
 * @param changedAt for each part that can be changed back, the serial of its last change
 */
public record Policy(
        long serial,
        @Nullable NodeId owner,
        Limits limits,
        Map<String, String> evicted,
        Map<String, List<NodeId>> retired,
        List<Image> offers,
        boolean closed,
        Map<String, String> staff,
        Map<String, Long> changedAt) {
    public static final Policy NONE =
            new Policy(0, null, Limits.NONE, Map.of(), Map.of(), List.of(), false, Map.of(), Map.of());

    private static final String RANKS = "limit ranks";
    private static final String SLOTS = "limit slots";
    private static final String RUN_TIME = "limit time";
    private static final String PATIENCE = "limit patience";
    private static final String GPUS = "limit gpus";
    private static final Map<String, ToLongFunction<Limits>> LIMITS = Map.of(
            RANKS,
            Limits::maxRanks,
            SLOTS,
            Limits::maxSlotsPerSubmitter,
            RUN_TIME,
            Limits::maxRunMillis,
            PATIENCE,
            Limits::maxPatienceMillis,
            GPUS,
            Limits::maxGpus);
    private static final String CLOSED = "closed";
    private static final String OFFER = "offer ";
    private static final String STAFF = "staff ";
    private static final String RETIRED = "retired ";

    /** A policy that is being changed. */
    private static final class Draft {
        long serial;

        @Nullable
        NodeId owner;

        Limits limits;
        final Map<String, String> evicted;
        final Map<String, List<NodeId>> retired;
        List<Image> offers;
        boolean closed;
        final Map<String, String> staff;
        final Map<String, Long> changedAt;

        Draft(Policy from, long serial) {
            this.serial = serial;
            owner = from.owner;
            limits = from.limits;
            evicted = new TreeMap<>(from.evicted);
            retired = new TreeMap<>(from.retired);
            offers = from.offers;
            closed = from.closed;
            staff = new TreeMap<>(from.staff);
            changedAt = new TreeMap<>(from.changedAt);
        }

        Policy done() {
            return new Policy(serial, owner, limits, evicted, retired, offers, closed, staff, changedAt);
        }
    }

    private Draft next(String... changedParts) {
        Draft draft = new Draft(this, serial + 1);
        for (String part : changedParts) draft.changedAt.put(part, draft.serial);
        return draft;
    }

    public static Policy first(NodeId owner) {
        Draft draft = NONE.next();
        draft.owner = owner;
        return draft.done();
    }

    /** The owner counts as staff. */
    public boolean isStaff(NodeId node) {
        return node.equals(owner) || staff.containsKey(node.value());
    }

    /** A deputy stays as long as the two nodes that it is between. */
    public boolean admits(Credential credential) {
        if (credential.principal().isPresent())
            return admits(credential.principal().get())
                    && Stream.of(credential.node(), credential.taker().orElseThrow())
                            .noneMatch(node -> evicted.containsKey(node.value()));
        List<NodeId> staying = retired.get(credential.invite());
        return isStaff(credential.node())
                || (!evicted.containsKey(credential.node().value())
                        && (staying == null || staying.contains(credential.node())));
    }

    /** Why {@code credential} is not admitted, for that node's user. */
    public Failure refusal(Credential credential) {
        return evicted.containsKey(credential.node().value())
                ? Failure.cannot(
                        "this node is no longer in the pool",
                        "the pool's owner or staff evicted it",
                        "run `potluck leave`, and ask the owner for a new invite")
                : Failure.cannot(
                        "the pool does not accept this node's invite",
                        "the pool's owner or staff has retired it",
                        "ask the owner for a new invite; if this node had joined, run `potluck leave` first");
    }

    public Policy withLimits(Limits changed) {
        if (changed.equals(limits)) return this;
        Draft draft = next(LIMITS.entrySet().stream()
                .filter(limit ->
                        limit.getValue().applyAsLong(limits) != limit.getValue().applyAsLong(changed))
                .map(Map.Entry::getKey)
                .toArray(String[]::new));
        draft.limits = changed;
        return draft.done();
    }

    public Policy withClosed(boolean changed) {
        Draft draft = next(CLOSED);
        draft.closed = changed;
        return draft.done();
    }

    public Policy offering(List<Image> changed) {
        Draft draft = next(Stream.concat(offers.stream(), changed.stream())
                .filter(image -> !offers.contains(image) || !changed.contains(image))
                .map(image -> OFFER + image.name())
                .toArray(String[]::new));
        draft.offers = changed;
        return draft.done();
    }

    public Policy retiring(String invite, List<NodeId> staying) {
        Draft draft = next();
        draft.retired.putIfAbsent(invite, staying);
        return draft.done();
    }

    /** As {@link #retiring}, also if the invite was retired before with others staying. */
    public Policy keepingOnly(String invite, List<NodeId> staying) {
        Draft draft = next(RETIRED + invite);
        draft.retired.put(invite, staying);
        return draft.done();
    }

    public Policy evicting(NodeId node, String name) {
        Draft draft = next();
        draft.evicted.put(node.value(), name);
        return draft.done();
    }

    /** A null {@code name} takes the node off the staff. */
    public Policy withStaff(NodeId node, @Nullable String name) {
        Draft draft = next(STAFF + node);
        draft.staff.compute(node.value(), (id, before) -> name);
        return draft.done();
    }

    private long changeOf(String part) {
        return changedAt.getOrDefault(part, 0L);
    }

    private long lastChangeOfOffers() {
        return changedAt.keySet().stream()
                .filter(part -> part.startsWith(OFFER))
                .mapToLong(this::changeOf)
                .max()
                .orElse(0);
    }

    /**
     * With the changes of {@code other} that this lacks; this very policy if there are none. Of two changes to one part the later counts, and this one's
     * in a tie. Only a version that {@code isOwners} changes who is on the staff.
     */
    Policy merged(Policy other, boolean isOwners) {
        Draft draft = new Draft(this, serial);
        List<String> newer = other.changedAt.keySet().stream()
                .filter(part -> other.changeOf(part) > changeOf(part) && (isOwners || !part.startsWith(STAFF)))
                .toList();
        for (String part : newer) {
            draft.changedAt.put(part, other.changeOf(part));

            if (part.equals(CLOSED)) draft.closed = other.closed;
            if (part.startsWith(STAFF))
                draft.staff.compute(part.substring(STAFF.length()), (id, before) -> other.staff.get(id));
        }
        Function<String, Limits> latest = part -> newer.contains(part) ? other.limits : limits;
        draft.limits = new Limits(
                latest.apply(RANKS).maxRanks(),
                latest.apply(SLOTS).maxSlotsPerSubmitter(),
                latest.apply(RUN_TIME).maxRunMillis(),
                latest.apply(PATIENCE).maxPatienceMillis(),
                latest.apply(GPUS).maxGpus());
        List<Image> merged = new ArrayList<>(offers);
        merged.removeIf(image -> newer.contains(OFFER + image.name()));
        merged.addAll(
                other.lastChangeOfOffers() > lastChangeOfOffers() ? 0 : merged.size(),
                other.offers.stream()
                        .filter(image -> newer.contains(OFFER + image.name()))
                        .toList());
        draft.offers = List.copyOf(merged);
        // Two who retire one invite may each know of other nodes that it has let in.
        other.retired.forEach((invite, staying) -> {
            long later = other.changeOf(RETIRED + invite) - changeOf(RETIRED + invite);
            draft.retired.merge(
                    invite,
                    staying,
                    (own, theirs) -> later > 0
                            ? theirs
                            : later < 0
                                    ? own
                                    : Stream.concat(own.stream(), theirs.stream())
                                            .distinct()
                                            .toList());
        });
        other.evicted.forEach((id, name) -> {
            if (!draft.staff.containsKey(id) && !id.equals(Objects.toString(owner)))
                draft.evicted.putIfAbsent(id, name);
        });
        if (draft.done().equals(this)) return this;
        draft.serial = Math.max(serial, other.serial);
        return draft.done();
    }
}
