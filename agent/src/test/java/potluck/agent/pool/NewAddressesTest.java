package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static potluck.agent.pool.TestPool.eventually;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;

/** A week has passed, and every machine has another address. Nobody can dial birch, and no beacon reaches it. */
class NewAddressesTest extends OnAPool {
    private PoolNode ash;
    private PoolNode birch;

    @BeforeEach
    void startAgainNextWeek() throws IOException {
        ash = pool.add("ash", 1);
        birch = pool.add("birch", 1);
        birch.host.blockInbound();
        List.of(birch, ash).forEach(PoolNode::stop);
        for (PoolNode node : List.of(ash, birch)) {
            node.host.renumber();
            node.restart();
        }
    }

    private static List<Finding> poolFindings(PoolNode node) {
        return node.call(new Request.Examine("", false, false), DoctorReport.class).findings().stream()
                .filter(finding -> finding.check().equals("pool"))
                .toList();
    }

    @Test
    void aNodeThatIsAloneSaysSoAndDoctorDoesToo() {
        assertThat(birch.call(new Request.GetStatus(), Status.class).notices())
                .anyMatch(notice -> notice.contains("no other member") && notice.contains("potluck join"));
        assertThat(poolFindings(birch))
                .extracting(Finding::status, Finding::nodes)
                .containsExactly(tuple("error", List.of("birch")));
        assertThat(poolFindings(ash)).extracting(Finding::status).containsExactly("warning");
    }

    @Test
    void aFreshInviteBringsARunningNodeBack() {
        String invite = ash.call(new Request.GetInvite(false), String.class);

        Status status = birch.call(new Request.Rejoin(invite), Status.class);

        assertThat(status.alone()).isFalse();
        assertThat(birch.run("-n 2", NODE)).containsExactlyInAnyOrder("ash", "birch");
        assertThat(poolFindings(birch)).extracting(Finding::status).containsExactly("ok");
    }

    @Test
    void anInviteWhoseMemberIsOffIsTriedUntilThatComesOn() {
        String invite = ash.call(new Request.GetInvite(false), String.class);
        ash.host.unplug();

        Status status = birch.call(new Request.Rejoin(invite), Status.class);

        assertThat(status.alone()).isTrue();
        assertThat(status.notices()).anyMatch(notice -> notice.contains(ash.host.address() + ":7800: no answer"));
        ash.host.plug();
        eventually(() -> assertThat(birch.nodes()).hasSize(2));
    }
}
