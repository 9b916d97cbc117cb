package potluck.mesh.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.core.NodeId;
import potluck.mesh.identity.Forgeries;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Owner;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.identity.Tls;
import potluck.platform.Fixtures;
import potluck.platform.Quietly;
import potluck.platform.host.Ipv4;
import potluck.platform.settings.Settings;
import potluck.platform.settings.SettingsFile;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.peer.Handshake;

/** One agent's port on loopback, and all sorts of callers. */
@Timeout(60)
class LinksTest {
    private static final InetAddress LOOPBACK = Ipv4.toInet("127.0.0.1");

    private final Owner owner = Owner.create("physics");
    private final Identity server = member();
    private final PolicyStore policy = new PolicyStore(server);
    private final Scheduler threads = Scheduler.ofThisMachine();
    private final Links links = new Links(server, policy, new AddressBook(), threads);
    private final List<NodeId> served = new CopyOnWriteArrayList<>();
    private final List<Closeable> opened = new ArrayList<>(List.<Closeable>of(links, threads::close));
    private Listener listener;

    private Identity member() {
        return Identity.enrol(owner.invite(List.of()));
    }

    @BeforeEach
    void listen(@TempDir Path temp) throws IOException {
        Settings settings = SettingsFile.read(Fixtures.put(temp, "settings.toml", "listen = \"127.0.0.1\""))
                .settings();
        int free;
        try (ServerSocket probe = new ServerSocket(0, 1, LOOPBACK)) {
            free = probe.getLocalPort();
        }
        listener = new Listener(new SystemNetwork(), new Scope(settings), Optional.of(free), Optional.empty(), threads);
        opened.add(listener);
        links.handle(Handshake.GREETING, (link, body) -> {
            served.add(link.peer().node());
            link.frames().write(Handshake.ACCEPTED);
            while (true) link.frames().write('e', link.frames().read().payload());
        });
        listener.start(links);
    }

    @AfterEach
    void close() {
        opened.forEach(Quietly::close);
    }

    private Socket connect() throws IOException {
        Socket socket = new Socket(LOOPBACK, listener.port());
        opened.add(socket);
        socket.setSoTimeout(20_000);
        return socket;
    }

    private Link dial(Identity caller, NodeId expected) throws IOException {
        Links callers = new Links(caller, new PolicyStore(caller), new AddressBook(), threads);
        Link link = callers.initiate(connect(), Route.DIRECT, expected);
        callers.request(link, Handshake.GREETING, new byte[0]);
        return link;
    }

    private static String echo(Link link) throws IOException {
        link.frames().write('q', "hello");
        return link.frames().read().text();
    }

    @Test
    void membersLearnEachOthersIdentity() throws IOException {
        Identity caller = member();
        Link link = dial(caller, server.credential().node());

        assertThat(echo(link)).isEqualTo("hello");
        assertThat(link.peer()).isEqualTo(server.credential());
        assertThat(served).containsExactly(caller.credential().node());
    }

    @Test
    void anotherNodeAtTheAddressIsTurnedDown() {
        assertThatThrownBy(() -> dial(member(), new NodeId("other"))).hasMessage("another node answers there");
        assertThat(served).isEmpty();
    }

    @Test
    void aNodeOfAnotherPoolSeesThatItIsForeign() {
        Identity stranger = Identity.enrol(Owner.create("physics").invite(List.of()));

        assertThat(Tls.isForeign(catchThrowableOfType(IOException.class, () -> dial(stranger, null))))
                .isTrue();
        assertThat(served).isEmpty();
    }

    @Test
    void aChainThatTheOwnerDidNotSignGetsNothing() {
        Identity other = Identity.enrol(Owner.create("physics").invite(List.of()));
        // It trusts this pool, so that the refusal is the server's.
        Identity trusting = new Identity(
                "physics",
                server.ownerKey(),
                other.inviteKey(),
                other.inviteSignature(),
                other.nodeSecret(),
                other.nodeSignature(),
                null);

        for (Identity caller : List.of(trusting, Forgeries.signedBy(member())))
            assertThatThrownBy(() -> dial(caller, null))
                    .isInstanceOf(IOException.class)
                    .isNotInstanceOf(Links.RefusedException.class);
        assertThat(served).isEmpty();
    }

    @Test
    void aCallerWithNoCertificateGetsNothing() throws IOException, GeneralSecurityException {
        SSLContext context = SSLContext.getInstance("TLSv1.3");
        context.init(null, new TrustManager[] {new Credulous()}, null);
        Socket socket = context.getSocketFactory().createSocket(connect(), "127.0.0.1", listener.port(), true);
        FrameStream frames = new FrameStream(socket.getInputStream(), socket.getOutputStream());

        assertThatThrownBy(() -> {
                    frames.write(Handshake.GREETING, String.valueOf(Handshake.VERSION));
                    frames.read();
                })
                .isInstanceOf(IOException.class)
                .isNotInstanceOf(SocketTimeoutException.class);
        assertThat(served).isEmpty();
    }

    @Test
    void anEvictedNodeIsCutOffAndToldWhy() throws IOException {
        Identity caller = member();
        Link before = dial(caller, null);
        assertThat(echo(before)).isEqualTo("hello");

        policy.offer(owner.sign(Policy.first(server.credential().node())
                .evicting(caller.credential().node(), "birch")));

        assertThatThrownBy(() -> before.frames().read())
                .isInstanceOf(IOException.class)
                .isNotInstanceOf(SocketTimeoutException.class);
        assertThatThrownBy(() -> dial(caller, null))
                .isInstanceOf(Links.RefusedException.class)
                .hasMessage("the pool's owner or staff evicted it");
        assertThat(served).hasSize(1);
    }

    @Test
    void garbageAndIdleConnectionsKeepNoMemberOut() throws IOException {
        Link established = dial(member(), null);
        Random random = new Random(1);
        byte[] garbage = new byte[300];
        for (int i = 0; i < 400; i++) {
            Socket stranger = connect();
            random.nextBytes(garbage);
            if (i % 4 == 0) stranger.getOutputStream().write(garbage);
        }
        long start = System.nanoTime();

        assertThat(echo(dial(member(), null))).isEqualTo("hello");
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Links.HANDSHAKE_TIMEOUT.minusSeconds(2));
        assertThat(echo(established)).isEqualTo("hello");
        assertThat(served).hasSize(2);
    }

    @Test
    void aPortThatIsTakenIsNamed() {
        Optional<Integer> taken = Optional.of(listener.port());

        assertThat(Fixtures.failureOf(() ->
                                new Listener(new SystemNetwork(), listener.scope(), taken, Optional.empty(), threads))
                        .cause())
                .isEqualTo("the port is in use by another program");
    }

    @ParameterizedTest
    @CsvSource({"2, on this machine", "4, on the node at 127.0.0.1", "10, on the node at 127.0.0.1"})
    void anotherVersionIsToldWhichSideToUpgrade(String version, String where) throws IOException {
        Socket socket = new Tls(member()).secure(connect(), true).socket();
        FrameStream frames = new FrameStream(socket.getInputStream(), socket.getOutputStream());
        frames.write(Handshake.GREETING, version);
        Frame answer = frames.read();

        assertThat(answer.kind()).isEqualTo(Handshake.REFUSED);
        assertThat(answer.text()).contains("speaks protocol " + version, "upgrade potluck " + where);
        assertThat(served).isEmpty();
    }

    private static final class Credulous implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) {}

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) {}

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
