package potluck.mesh.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import potluck.core.NodeId;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Policy;

/** Two agents' transports, and what can happen between them. */
@Timeout(60)
class CircuitsTest extends WithTransports {
    private static void assertCut(PeerStream stream, String reason) {
        assertThatThrownBy(() -> stream.in().read())
                .isInstanceOf(IOException.class)
                .hasMessageContaining(reason);
        assertThatThrownBy(() -> stream.out().write(1)).hasMessageContaining(reason);
    }

    private void skipUntil(Duration step, Runnable assertion) {
        await().atMost(PATIENCE).pollInterval(Duration.ofMillis(600)).untilAsserted(() -> {
            clock.skip(step);
            assertion.run();
        });
    }

    @RepeatedTest(10)
    void nodesThatDialEachOtherAtOnceShareOneLink() throws IOException {
        var fromBirch = threads.call(() -> birch.workingStream(ash));
        PeerStream fromAsh = ash.workingStream(birch);

        assertThat(fromBirch.join().peer()).isEqualTo(ash.identity.credential());
        assertThat(fromAsh.remoteAddress()).isEqualTo(birch.host.address());
        await().atMost(PATIENCE).until(() -> ash.host.connections() == 1 && birch.host.connections() == 1);
        assertEchoes(fromAsh);
        assertEchoes(fromBirch.join());
    }

    @Test
    void whatWasWrittenBeforeACloseArrivesAndThenTheStreamEnds() throws IOException {
        byte[] sent = noise(3_000_000);
        birch.transport.streams().serve(Purpose.PIECES, stream -> stream.out().write(sent));
        PeerStream stream = ash.open(birch, Purpose.PIECES);

        assertThat(stream.in().readAllBytes()).isEqualTo(sent);
        assertThatThrownBy(() -> stream.out().write(1)).hasMessageContaining("other side has closed");
    }

    @Test
    void noByteAndNoMessageIsLostOrRepeatedWhileConnectionsKeepBreaking() throws IOException, InterruptedException {
        byte[] sent = noise(4_000_000);
        int rounds = 20;
        int share = sent.length / rounds;
        PeerStream stream = ash.workingStream(birch);
        var writing = write(stream, sent);
        ByteBuffer echoed = ByteBuffer.allocate(sent.length);
        for (int round = 0; round < rounds; round++) {
            ash.send(birch, new byte[] {(byte) round});
            ash.host.breakConnections();
            echoed.put(stream.in().readNBytes(share));
        }

        assertThat(writing).succeedsWithin(PATIENCE);
        assertThat(echoed.array()).isEqualTo(sent);
        assertEchoes(stream);
        await().atMost(PATIENCE).until(() -> birch.messages.size() >= rounds);
        assertThat(birch.messages.stream().map(message -> (int) message[0]))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(0, rounds).boxed().toList());
    }

    @Test
    void aLinkThatWentSilentIsDialledAfresh() throws IOException {
        PeerStream stream = ash.workingStream(birch);
        birch.host.unplug();
        stream.frames().write('q', "into the void");
        birch.host.plug();
        clock.skip(Duration.ofSeconds(4));

        assertThat(stream.frames().read().text()).isEqualTo("into the void");
    }

    @Test
    void aStalledReaderHoldsUpNoOtherStreamAndItsWriterWaits() throws IOException {
        CountDownLatch done = new CountDownLatch(1);
        birch.transport.streams().serve(Purpose.JOB_OUTPUT, stream -> done.await());
        AtomicLong written = new AtomicLong();
        var flooding = flood(ash.open(birch, Purpose.JOB_OUTPUT), written);
        await().atMost(PATIENCE).until(() -> written.get() > Purpose.JOB_OUTPUT.credit * 3L / 4);

        PeerStream other = ash.open(birch, Purpose.JOB);
        byte[] sent = noise(2_000_000);
        var writing = write(other, sent);
        assertThat(other.in().readNBytes(sent.length)).isEqualTo(sent);
        assertThat(writing).succeedsWithin(PATIENCE);
        assertThat(written.get()).isLessThanOrEqualTo(Purpose.JOB_OUTPUT.credit);

        done.countDown();
        assertThat(flooding).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("has closed");
    }

    @Test
    void onASlowLinkMessagesAndSmallFramesPassBulkData() throws IOException, InterruptedException {
        PeerStream control = ash.workingStream(birch);
        birch.host.limitRate(1_000_000);
        AtomicLong arrived = new AtomicLong();
        birch.transport.streams().serve(Purpose.PIECES, stream -> {
            while (true) arrived.addAndGet(stream.in().readNBytes(1000).length);
        });
        var flooding = flood(ash.open(birch, Purpose.PIECES), new AtomicLong());
        await().atMost(PATIENCE).until(() -> arrived.get() > 250_000);

        long start = System.nanoTime();
        ash.send(birch, new byte[] {1});
        assertEchoes(control);
        birch.messages.take();

        // The stream's credit alone would let 8 s of data go ahead.
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(2));
        assertThat(flooding).isNotDone();
    }

    @Test
    void aMessageLongerThanAFrameArrivesWhole() throws InterruptedException {
        ash.send(birch, noise(700_000));

        assertThat(birch.messages.take()).isEqualTo(noise(700_000));
    }

    @Test
    void aReadEndsAtItsTimeoutOrWhenTheStreamIsClosed() throws IOException {
        PeerStream stream = ash.workingStream(birch);
        stream.readTimeout(Duration.ofMillis(20));
        assertThatThrownBy(() -> stream.in().read()).isInstanceOf(SocketTimeoutException.class);

        stream.readTimeout(Duration.ZERO);
        assertEchoes(stream);
        threads.after(Duration.ofMillis(50), stream::close);
        assertCut(stream, "is closed");
    }

    @Test
    void aStreamThatNobodyServesFails() throws IOException {
        assertCut(ash.open(birch, Purpose.JOB_RESULTS), "does not take");
    }

    @Test
    void aNodeThatNobodyCanDialKeepsItsWayOpen() throws IOException, InterruptedException {
        birch.host.blockInbound();
        birch.send(ash, new byte[] {1});
        ash.messages.take();
        clock.skip(Circuit.CLOSE_IDLE_AFTER.multipliedBy(2));
        await().during(Duration.ofMillis(2200)).until(() -> birch.host.connections() == 1);

        PeerStream stream = ash.workingStream(birch);
        ash.host.breakConnections();
        assertEchoes(stream);
    }

    @Test
    void anIdleLinkIsClosedAndComesBackWhenItIsNeeded() throws IOException {
        birch.workingStream(ash).close();
        // Now both have been reached.
        try (Link link = ash.transport.dialer().dial(birch.id, new AtomicInteger())) {
            assertThatThrownBy(() -> ash.transport.links().request(link, '?', new byte[0]))
                    .isInstanceOf(IOException.class);
        }
        await().during(Duration.ofMillis(1200)).until(() -> ash.host.connections() == 1);

        clock.skip(Circuit.CLOSE_IDLE_AFTER);
        await().atMost(PATIENCE).until(() -> ash.host.connections() + birch.host.connections() == 0);
        ash.workingStream(birch).close();
    }

    @Test
    void aKilledAgentIsNoticedAtOnceWhoeverDialled() throws IOException {
        Node cedar = new Node(network.host(), Identity.enrol(owner.invite(List.of())));
        PeerStream dialled = ash.workingStream(birch);
        birch.workingStream(cedar);
        PeerStream accepted = cedar.workingStream(birch);
        dialled.readTimeout(Duration.ofSeconds(5));
        accepted.readTimeout(Duration.ofSeconds(5));

        birch.host.kill();

        assertCut(dialled, "its agent has ended");
        assertCut(accepted, "its agent has ended");
        assertThatThrownBy(() -> ash.open(birch, Purpose.JOB)).hasMessageContaining("nothing listens");
    }

    @Test
    void aRestartedAgentCutsTheOldStreamsAndTakesNewOnes() throws IOException {
        PeerStream old = ash.workingStream(birch);
        birch.host.unplug();
        birch.host.kill();
        birch.host.plug();

        Node again = new Node(birch.host, birch.identity);
        again.workingStream(ash);

        assertCut(old, "has restarted");
        ash.workingStream(again);
    }

    @Test
    void anAgentThatStopsDeliversItsLastWordsAndSaysGoodbye() throws IOException {
        List<NodeId> left = new CopyOnWriteArrayList<>();
        ash.transport.circuits().onGoodbye(left::add);
        birch.transport.streams().serve(Purpose.JOB, stream -> {
            stream.frames().write('w', "last words");
            birch.transport.close();
        });
        PeerStream stream = ash.open(birch, Purpose.JOB);

        assertThat(stream.frames().read().text()).isEqualTo("last words");
        assertCut(stream, "was stopped");
        await().atMost(PATIENCE).until(() -> left.equals(List.of(birch.id)));
    }

    @Test
    void anEvictedNodeIsCutOffAndLearnsWhy() throws IOException {
        PeerStream ours = ash.workingStream(birch);
        PeerStream theirs = birch.workingStream(ash);

        ash.policy.offer(owner.sign(Policy.first(ash.id).evicting(birch.id, "birch")));

        assertCut(ours, "put out of the pool");
        assertThatThrownBy(() -> theirs.in().read()).isInstanceOf(IOException.class);
        await().atMost(PATIENCE).until(() -> !birch.policy.current().admits(birch.identity.credential()));
    }

    @Test
    void aPeerThatStaysAwayIsGivenUpAndBothSidesStartAfresh() throws IOException {
        PeerStream stream = ash.workingStream(birch);
        birch.host.unplug();
        var reading = threads.call(() -> stream.in().read());

        skipUntil(Duration.ofSeconds(10), () -> assertThat(reading).isDone());
        assertCut(stream, "out of reach");

        birch.host.plug();
        await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> ash.workingStream(birch));
    }

    @Test
    void aStreamSaysWhenAWriteWouldWait() throws IOException {
        PeerStream stream = ash.workingStream(birch);
        birch.host.unplug();
        byte[] packet = new byte[50_000];

        int written = 0;
        for (; stream.takesAtOnce(packet.length); written += packet.length)
            stream.out().write(packet);

        assertThat(written).isBetween(packet.length, Purpose.JOB.credit);
    }
}
