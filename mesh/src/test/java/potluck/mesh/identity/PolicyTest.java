package potluck.mesh.identity;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import potluck.core.NodeId;

class PolicyTest {
    private final Owner owner = Owner.create("physics");
    private final PolicyStore store = new PolicyStore(Identity.enrol(owner.invite(List.of())));
    private final Policy first = Policy.first(new NodeId("ash"));
    private final Policy second = first.evicting(new NodeId("birch"), "birch");

    @Test
    void onlyANewerPolicyIsAdoptedAndAnnounced() {
        List<Policy> heard = new ArrayList<>();
        store.onChange(heard::add);
        Stream.of(first, second, first, second, first.retiring("same serial", List.of()))
                .map(owner::sign)
                .forEach(store::offer);

        assertThat(heard).containsExactly(first, second);
        assertThat(store.current()).isEqualTo(second);
    }

    @Test
    void aForgedPolicyIsIgnored() {
        SignedPolicy real = owner.sign(first);
        store.offer(Owner.create("physics").sign(second));
        store.offer(new Owner("physics", owner.inviteSecret(), owner.inviteSecret()).sign(second));
        store.offer(new SignedPolicy(owner.sign(second).text(), real.signature()));
        store.offer(new SignedPolicy(real.text(), "not hexadecimal"));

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
