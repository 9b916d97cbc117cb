package potluck.mesh.membership;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Tls;
import potluck.mesh.membership.TestPool.Node;
import potluck.mesh.network.Contact;
import potluck.mesh.network.Network;
import potluck.platform.Fixtures;
import potluck.platform.Json;
import potluck.platform.host.Endpoint;
import potluck.platform.settings.PeerAddress;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;

/** Meetings with birch, which says what potluck 0.1 says. */
@Timeout(60)
class MixedVersionsTest {
    private final TestPool pool = new TestPool();
    private final Scheduler threads = Scheduler.ofThisMachine();
    private final Identity old = Identity.enrol(pool.owner.invite(List.of()));
    private final NodeId oldId = old.credential().node();
    private final Network oldNetwork = pool.network.host().network();
    private final Endpoint oldEndpoint =
            new Endpoint(oldNetwork.interfaces().get(0).address(), 7800);
    private final Contact birch = new Contact(oldId, "birch", old.credential().invite(), List.of(oldEndpoint));

    @AfterEach
    void close() {
        threads.close();
        pool.close();
    }

    private FrameStream secure(Socket plain, boolean client) throws IOException {
        Socket socket = new Tls(old).secure(plain, client).socket();
        return new FrameStream(socket.getInputStream(), socket.getOutputStream());
    }

    private FrameStream dial(Node node, char purpose) throws IOException {
        FrameStream frames = secure(oldNetwork.connect(node.endpoint(), Duration.ofSeconds(5)), true);
        frames.write(purpose, "1");
        return frames;
    }

    private void refuseTheNextCaller() throws IOException {
        ServerSocket port = oldNetwork.listen(oldEndpoint, 1);
        threads.run(() -> {
            FrameStream frames = secure(port.accept(), false);
            frames.read();
            frames.write('-', Json.write(Map.of("failure", Failure.cannot("its", "own", "words"))));
        });
    }

    @Test
    void aNewNodeThatJoinsAnOldPoolNamesTheAddressToUpgrade() throws IOException {
        refuseTheNextCaller();

        Failure failure = Fixtures.failureOf(
                () -> pool.prepare("ash").membership.survey(List.of(PeerAddress.of(oldEndpoint)), true));

        assertThat(failure.remedy()).startsWith("upgrade potluck on the node at " + oldEndpoint.address() + ",");
    }

    @Test
    void aMemberThatWasUpgradedNamesTheOneThatWasNot() throws IOException {
        refuseTheNextCaller();
        Node ash = pool.prepare("ash");
        ash.transport.book().put(birch);

        assertThat(ash.enter().membership.versionNotices())
                .singleElement()
                .asString()
                .contains("birch runs an older potluck", "upgrade potluck on birch");
    }

    @Test
    void anOldNodeIsRefusedAndNamedIfItIsAMember() throws IOException {
        Node ash = pool.form("ash").get(0);
        Frame refusal = dial(ash, 'G').read();
        assertThat(refusal.kind()).isEqualTo('-');
        assertThat(refusal.text()).contains("upgrade potluck on this machine");
        assertThat(ash.membership.versionNotices()).isEmpty();

        ash.transport.book().put(birch);
        assertThat(dial(ash, 'G').read().text()).contains("upgrade potluck on this machine");
        assertThat(ash.membership.versionNotices()).singleElement().asString().contains("upgrade potluck on birch");
        assertThat(ash.names()).containsExactly("ash");
    }
}
