package potluck.node.jobnet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.logging.Handler;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.identity.Credential;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Rosters;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.node.process.NativeSupervisors;
import potluck.platform.Json;
import potluck.platform.host.Ipv4;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.job.JobProtocol;

/** One node's end of an overlay, in a real namespace. The test plays its peers. */
@Timeout(60)
class OverlaysTest implements PeerStreams {
    private static final Attempt ATTEMPT = new Attempt(new JobId("0a1b2c3d"), 1);

    private final Scheduler scheduler = Scheduler.ofThisMachine();
    private final NodeInfo ash = TestNodeInfo.node("ash", 1);
    private final NodeId birch = new NodeId("birch");
    private final NodeId cedar = new NodeId("cedar");
    private final CountDownLatch sentToCedar = new CountDownLatch(1);
    private volatile boolean cedarHasAStream;
    private final PipedInputStream sentToBirch = new PipedInputStream(1 << 16);
    private Handler handler;
    private Overlays overlays;
    private OverlayEnd end;

    private record Stream(Credential peer, InputStream in, OutputStream out) implements PeerStream {
        @Override
        public String remoteAddress() {
            return "";
        }

        @Override
        public FrameStream frames() {
            return new FrameStream(in, out);
        }

        @Override
        public boolean takesAtOnce(int bytes) {
            return false;
        }

        @Override
        public void readTimeout(Duration timeout) {}

        @Override
        public void close() {}
    }

    @Override
    public PeerStream open(NodeId node, Purpose purpose) throws IOException {
        OutputStream out = node.equals(birch) ? new PipedOutputStream(sentToBirch) : toCedar();
        return new Stream(new Credential(node, ""), InputStream.nullInputStream(), out);
    }

    /** Cedar is out of reach: either it cannot be dialled, or its stream takes nothing more. */
    private OutputStream toCedar() throws IOException {
        sentToCedar.countDown();
        if (!cedarHasAStream) throw new SocketException("it does not answer");
        return new PipedOutputStream(new PipedInputStream(1));
    }

    @Override
    public void serve(Purpose purpose, Handler given) {
        handler = given;
    }

    @BeforeEach
    void join(@TempDir Path temp) throws IOException {
        Home home = new Home(Map.of("POTLUCK_HOME", temp.toString(), "POTLUCK_RUNTIME_DIR", temp.toString()));
        overlays = new Overlays(
                scheduler, this, Rosters.of(ash), new NativeSupervisors(home, scheduler, Runnable::run, () -> {}));
        end = overlays.join(ATTEMPT, List.of(ash.id(), birch, cedar), 0, failure -> {});
    }

    @AfterEach
    void leave() {
        end.close();
        scheduler.close();
    }

    private void receive(NodeId from, Attempt attempt, byte[]... packets) throws IOException, InterruptedException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        FrameStream frames = new FrameStream(InputStream.nullInputStream(), bytes);
        frames.write(JobProtocol.MESSAGE, Json.write(attempt));
        for (byte[] packet : packets) frames.write(OverlayEnd.PACKET, packet);
        try {
            handler.serve(new Stream(
                    new Credential(from, ""),
                    new ByteArrayInputStream(bytes.toByteArray()),
                    OutputStream.nullOutputStream()));
        } catch (EOFException e) {
            // The peer has sent all.
        }
    }

    /** Of a protocol that the kernel does not know, so that it answers with ICMP. */
    private static byte[] answerable(String from) {
        ByteBuffer packet = ByteBuffer.wrap(OverlayPlanTest.packet(from, "10.77.0.1", 28))
                .put(8, (byte) 64)
                .put(9, (byte) 253);
        int sum = IntStream.range(0, 10).map(i -> packet.getChar(2 * i)).sum();
        return packet.putChar(10, (char) ~(sum + (sum >> 16))).array();
    }

    @Test
    void badPacketsAreDroppedAndCountedAndTheNextGoodOneIsAnswered() throws IOException, InterruptedException {
        receive(
                birch,
                ATTEMPT,
                new byte[0],
                new byte[100_000],
                answerable("10.77.0.1"),
                answerable("127.0.0.1"),
                OverlayPlanTest.packet("10.77.0.2", "10.77.0.2", 40),
                answerable("10.77.0.2"));
        assertThat(overlays.dropped()).isEqualTo(new Overlays.Dropped(5, 0));

        FrameStream answers = new FrameStream(sentToBirch, OutputStream.nullOutputStream());
        Awaitility.await().until(() -> sentToBirch.available() > 0);
        assertThat(Json.read(answers.read().payload(), Attempt.class)).isEqualTo(ATTEMPT);
        assertThat(ByteBuffer.wrap(answers.read().payload()).getInt(16)).isEqualTo(Ipv4.parse("10.77.0.2"));
    }

    @Test
    void packetsOfAnotherJobOrFromAnOutsiderAreDroppedAndCounted() throws IOException, InterruptedException {
        receive(birch, new Attempt(ATTEMPT.job(), 2), answerable("10.77.0.2"));
        receive(new NodeId("elm"), ATTEMPT, answerable("10.77.0.2"));
        assertThat(overlays.dropped()).isEqualTo(new Overlays.Dropped(0, 2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPeerThatIsOutOfReachHoldsUpNoOther(boolean hasAStream) throws IOException, InterruptedException {
        cedarHasAStream = hasAStream;
        receive(cedar, ATTEMPT, answerable("10.77.0.3"));
        sentToCedar.await();

        receive(birch, ATTEMPT, answerable("10.77.0.2"));

        Awaitility.await().atMost(Duration.ofSeconds(5)).until(() -> sentToBirch.available() > 0);
    }

    @Override
    public Closeable bePatient(long millis) {
        throw new UnsupportedOperationException();
    }
}
