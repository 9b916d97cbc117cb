package potluck.mesh.membership;

import static org.assertj.core.api.Assertions.assertThat;

import org.jgroups.Address;
import org.jgroups.Event;
import org.jgroups.JChannel;
import org.jgroups.View;
import org.junit.jupiter.api.Test;
import potluck.core.NodeId;

class SteadyMergingTest {
    @Test
    void aViewThatIsProposedAndNeverInstalledDoesNotEndTheSearch() throws Exception {
        NodeId node = new NodeId("0123456789abcdef01234567");
        Address self = new Incarnation(node, 1).logical();
        SteadyMerging merging = new SteadyMerging();
        try (JChannel channel = new JChannel(new CircuitTransport(node, (to, bytes) -> {}), merging)) {
            merging.start();
            channel.down(new Event(Event.VIEW_CHANGE, View.create(self, 1, self)));
            channel.down(new Event(Event.TMP_VIEW, View.create(self, 2, self)));

            assertThat(merging.isInfoSenderRunning()).isTrue();
            assertThat(merging.isViewConsistencyCheckerRunning()).isTrue();
        }
    }
}
