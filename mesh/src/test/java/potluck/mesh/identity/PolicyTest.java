package potluck.mesh.identity;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import potluck.core.NodeId;
import potluck.core.reservation.Limits;
import potluck.protocol.spec.Image;

class PolicyTest {
    private final Owner owner = Owner.create("physics");
    private final PolicyStore store = new PolicyStore(Identity.enrol(owner.invite(List.of())));
    private final Policy first = Policy.first(new NodeId("ash"));
    private final Policy second = first.evicting(new NodeId("birch"), "birch");

    @Test
    void onlyANewerPolicyIsAdoptedAndAnnounced() {
        List<Policy> heard = new ArrayList<>();
        store.onChange(heard::add);
        Stream.of(first, second, first, second).map(owner::sign).forEach(store::offer);

        assertThat(heard).containsExactly(first, second);
        assertThat(store.current()).isEqualTo(second);
    }

    /** As when the owner's node was restored from a backup, and changed something before it met a member. */
    @Test
    void twoVersionsOfTheOwnersLoseNothing() {
        store.offer(owner.sign(second));
        store.offer(owner.sign(first.retiring("old", List.of())));
        assertThat(store.current().evicted()).containsKey("birch");
        assertThat(store.current().retired()).containsKey("old");
    }

    @Test
    void limitsThatWereSetApartAllHold() {
        Policy known = first.withLimits(new Limits(8, 8, 0, 0, 1));
        store.offer(owner.sign(known.withLimits(new Limits(16, 8, 0, 5000, 1))));
        store.offer(owner.sign(known.withLimits(new Limits(8, 0, 60_000, 0, 2))));
        assertThat(store.current().limits()).isEqualTo(new Limits(16, 0, 60_000, 5000, 2));
    }

    @Test
    void twoRetirementsOfOneInviteKeepAllWhomEitherKnewUntilTheListIsCut() {
        NodeId cedar = new NodeId("cedar");
        NodeId elm = new NodeId("elm");
        SignedPolicy one = owner.sign(first.retiring("old", List.of(cedar)));
        store.offer(one);
        store.offer(owner.sign(first.retiring("old", List.of(elm))));
        assertThat(store.current().retired().get("old")).containsExactlyInAnyOrder(cedar, elm);
        store.offer(owner.sign(store.current().keepingOnly("old", List.of(elm))));
        store.offer(one);
        assertThat(store.current().retired().get("old")).containsExactly(elm);
    }

    private Identity member() {
        return Identity.enrol(owner.invite(List.of()));
    }

    private static NodeId idOf(Identity identity) {
        return identity.credential().node();
    }

    @Test
    void anAssistantMayChangeAllButTheStaffAndOnlyWhileOnIt() {
        Identity assistant = member();
        Identity student = member();
        Policy staffed = first.withStaff(idOf(assistant), "cedar");
        store.offer(owner.sign(staffed));
        store.offer(student.sign(staffed.withClosed(true)));
        assertThat(store.current()).isEqualTo(staffed);

        store.offer(assistant.sign(
                staffed.withClosed(true).withStaff(idOf(student), "elm").evicting(new NodeId("ash"), "ash")));
        assertThat(store.current().closed()).isTrue();
        assertThat(store.current().staff()).containsOnlyKeys(idOf(assistant).value());
        assertThat(store.current().evicted()).isEmpty();

        Policy without = store.current().withStaff(idOf(assistant), null);
        store.offer(owner.sign(without));
        store.offer(assistant.sign(without.withClosed(false).withClosed(false)));
        assertThat(store.current()).isEqualTo(without);
        assertThat(store.signed().amendments()).isEmpty();
    }

    @Test
    void anAssistantCannotUseUpTheSerials() {
        Identity assistant = member();
        Policy staffed = first.withStaff(idOf(assistant), "cedar");
        store.offer(owner.sign(staffed));
        for (long serial : new long[] {3, Long.MAX_VALUE})
            store.offer(assistant.sign(new Policy(
                    serial,
                    null,
                    Limits.NONE,
                    Map.of(),
                    Map.of(),
                    List.of(),
                    true,
                    Map.of(),
                    Map.of("closed", Long.MAX_VALUE))));
        assertThat(store.current()).isEqualTo(staffed);
    }

    @Test
    void nodesThatChangeItApartComeToOnePolicyWithEveryEviction() {
        List<Identity> nodes = List.of(member(), member(), member());
        Policy staffed = Policy.first(idOf(nodes.get(0)))
                .withStaff(idOf(nodes.get(1)), "birch")
                .withStaff(idOf(nodes.get(2)), "cedar");
        for (int seed = 0; seed < 40; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            List<PolicyStore> stores = nodes.stream().map(PolicyStore::new).toList();
            stores.forEach(each -> each.offer(owner.sign(staffed)));
            Set<String> evicted = new HashSet<>();
            for (int turn = 0; turn < 12; turn++) {
                int at = random.nextInt(3);
                Policy was = stores.get(at).current();
                Policy changed = switch (random.nextInt(4)) {
                    case 0 -> was.withLimits(new Limits(turn, 0, 0, 0, 0));
                    case 1 -> was.withClosed(random.nextBoolean());
                    case 2 ->
                        was.offering(
                                (!was.offers().isEmpty() && random.nextBoolean())
                                        ? List.of()
                                        : List.of(new Image(
                                                "0".repeat(24), "o" + turn % 2, "a" + turn, "", Map.of(), null)));
                    default -> was.evicting(new NodeId("n" + turn), "n");
                };
                evicted.addAll(changed.evicted().keySet());
                stores.get(at)
                        .offer(at == 0 ? owner.sign(changed) : nodes.get(at).sign(changed));
                assertThat(stores.get(at).current()).as("seed %d", seed).isEqualTo(changed);
                if (random.nextBoolean())
                    stores.get(random.nextInt(3)).offer(stores.get(at).signed());
            }
            for (int round = 0; round < 2; round++)
                stores.forEach(to -> stores.forEach(from -> to.offer(from.signed())));
            assertThat(stores.stream().map(PolicyStore::current).distinct())
                    .as("seed %d", seed)
                    .hasSize(1);
            assertThat(stores.get(0).current().evicted().keySet()).isEqualTo(evicted);
        }
    }

    @Test
    void aForgedPolicyIsIgnored() {
        SignedPolicy real = owner.sign(first);
        store.offer(Owner.create("physics").sign(second));
        store.offer(new Owner("physics", owner.inviteSecret(), owner.inviteSecret()).sign(second));
        store.offer(new SignedPolicy(owner.sign(second).text(), real.signature(), null, List.of()));
        store.offer(new SignedPolicy(real.text(), "not hexadecimal", null, List.of()));

        assertThat(store.current()).isEqualTo(Policy.NONE);
    }

    @Test
    void aRetiredInviteKeepsThoseWhoStayAndLetsNobodyElseIn() {
        Policy policy = second.retiring("old", List.of(new NodeId("cedar")));

        assertThat(policy.admits(new Credential(new NodeId("cedar"), "old"))).isTrue();
        assertThat(policy.admits(new Credential(new NodeId("elm"), "old"))).isFalse();
        assertThat(policy.admits(new Credential(new NodeId("elm"), "new"))).isTrue();
        assertThat(policy.admits(new Credential(new NodeId("birch"), "new"))).isFalse();
    }
}
