package potluck.mesh.membership;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jgroups.BytesMessage;
import org.jgroups.Message;
import org.jgroups.util.ByteArrayDataOutputStream;
import org.jgroups.util.Util;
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
import potluck.protocol.peer.Envelope;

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
    void anOldNodeIsRefusedWhenItJoinsAndGreetedWithATagWhenItStarts() throws IOException {
        Node ash = pool.form("ash").get(0);
        Frame refusal = dial(ash, 'G').read();
        assertThat(refusal.kind()).isEqualTo('-');
        assertThat(refusal.text()).contains("upgrade potluck on this machine");
        assertThat(ash.membership.versionNotices()).isEmpty();

        ash.transport.book().put(birch);
        FrameStream frames = dial(ash, 'G');

        assertThat(frames.read().kind()).isEqualTo('+');
        assertThat(frames.read().text()).contains("[\"upgrade-potluck-on-birch\"]", "\"release\":\"0.2.0\"");
        assertThat(ash.names()).containsExactly("ash");
    }

    @Test
    void anOldNodesHelloIsAnsweredUnderItsNumber() throws IOException {
        Node ash = pool.form("ash").get(0);
        byte[] json = Json.write(Map.of("node", birch));
        byte[] body = ByteBuffer.allocate(8 + json.length).putLong(42).put(json).array();
        Message hello = new BytesMessage(Incarnation.physical(ash.id), new Envelope("hello", body).encode())
                .setSrc(new Incarnation(oldId, 1).logical())
                .setFlag(Message.Flag.NO_RELIABILITY);
        ByteArrayDataOutputStream bytes = new ByteArrayDataOutputStream();
        Util.writeMessage(hello, bytes, false);
        FrameStream frames = dial(ash, 'M');
        frames.write('D', Arrays.copyOf(bytes.buffer(), bytes.position()));

        assertThat(List.of(frames.read().kind(), frames.read().kind())).containsExactly('+', 'a');
        Envelope answer = Envelope.decode(GroupRequests.bytesOf(
                CircuitTransport.parse(ash.identity.credential(), frames.read().payload())));
        assertThat(answer.topic()).isEqualTo("answer");
        assertThat(ByteBuffer.wrap(answer.body()).getLong()).isEqualTo(42);
        assertThat(new String(answer.body(), UTF_8)).contains("upgrade-potluck-on-birch");
    }
}
