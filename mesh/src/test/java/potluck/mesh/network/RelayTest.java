package potluck.mesh.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.NodeId;
import potluck.core.reservation.Timing;
import potluck.mesh.identity.Policy;
import potluck.platform.settings.SettingsFile;
import potluck.protocol.peer.CircuitFrame;
import potluck.protocol.peer.RelayProtocol;

/** Two agents that let nothing in, and others that both can dial. */
@Timeout(60)
class RelayTest extends WithTransports {
    private Node near;

    @BeforeEach
    void closeTheEnds() throws IOException {
        ash.host.blockInbound();
        birch.host.blockInbound();
        near = relay();
    }

    private Node relay() throws IOException {
        Node relay = newNode();
        ash.workingStream(relay).close();
        birch.workingStream(relay).close();
        return relay;
    }

    private Route route() {
        return ash.transport.routes().to(birch.id).orElseThrow();
    }

    /** Echoes noise, and runs {@code midway} when a part of it is back. */
    private void assertNothingIsLost(Runnable midway) throws IOException {
        byte[] sent = noise(6_000_000);
        PeerStream stream = ash.workingStream(birch);
        var writing = write(stream, sent);
        ByteArrayOutputStream back = new ByteArrayOutputStream();
        back.write(stream.in().readNBytes(sent.length / 4));
        midway.run();
        back.write(stream.in().readNBytes(sent.length - back.size()));
        assertThat(Arrays.mismatch(back.toByteArray(), sent)).isEqualTo(-1);
        assertThat(writing.join()).isTrue();
    }

    @Test
    void theyTalkThroughTheThirdAndKnowEachOther() throws IOException, InterruptedException {
        PeerStream stream = ash.workingStream(birch);
        assertThat(stream.peer()).isEqualTo(birch.identity.credential());
        assertThat(stream.remoteAddress()).isEmpty();
        assertThat(route()).isEqualTo(Route.through(near.id));
        birch.send(ash, new byte[] {7});
        assertThat(ash.messages.take()).containsExactly(7);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherRelayTakesOverWithoutLosingAByte(boolean silently) throws IOException {
        ash.workingStream(birch);
        Node spare = relay();
        assertNothingIsLost(() -> {
            if (silently) near.host.unplug();
            near.host.kill();
        });
        assertThat(route().via()).isEqualTo(spare.id);
    }

    @Test
    void theCircuitLeavesItsRelayWhenEitherEndCanBeDialled() throws IOException {
        assertNothingIsLost(() -> {
            ash.host.allowInbound();
            await().atMost(PATIENCE).until(() -> route().isPlain());
        });
        long relayed = near.host.bytesSent();
        assertNothingIsLost(() -> {});
        assertThat(near.host.bytesSent() - relayed).isLessThan(100_000);
    }

    @Test
    void aRelayThatIsBusyIsPassedOver() throws IOException {
        Node third = newNode();
        third.host.blockInbound();
        third.workingStream(near).close();
        third.transport
                .streams()
                .serve(Purpose.PIECES, stream -> stream.in().transferTo(OutputStream.nullOutputStream()));
        AtomicLong written = new AtomicLong();
        var unused = flood(ash.open(third, Purpose.PIECES), written);
        await().atMost(PATIENCE).until(() -> written.get() > 20_000_000);
        Node idle = relay();
        ash.workingStream(birch);
        assertThat(route().via()).isEqualTo(idle.id);
    }

    @Test
    void aReceiverThatStallsHoldsUpNothingElse() throws IOException, InterruptedException {
        birch.transport.streams().serve(Purpose.PIECES, stream -> Thread.sleep(60_000));
        AtomicLong written = new AtomicLong();
        var unused = flood(ash.open(birch, Purpose.PIECES), written);
        await().atMost(PATIENCE).until(() -> written.get() > CircuitFrame.MAX_CREDIT / 2);
        assertNothingIsLost(() -> ash.send(birch, new byte[] {7}));
        assertThat(birch.messages.take()).containsExactly(7);
        assertThat(written.get()).isLessThanOrEqualTo(CircuitFrame.MAX_CREDIT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.1.0.2:7800", "127.1.0.2", "0123456789abcdef01234567", ""})
    void aRelayGoesOnlyToMembers(String target) throws IOException {
        int connections = near.host.connections();
        PeerStream stream = ash.open(near, Purpose.RELAY);
        stream.frames().write(RelayProtocol.TARGET, target);
        assertThat(stream.in().read()).isEqualTo(-1);
        assertThat(near.host.connections()).isLessThanOrEqualTo(connections);
    }

    @Test
    void aRelayDropsAnEvictedNodeThoughItsPeerHasNotHeardOfThat() throws IOException {
        PeerStream stream = ash.workingStream(birch);
        near.policy.offer(owner.sign(Policy.first(near.id).evicting(birch.id, "birch")));
        await().atMost(PATIENCE).until(() -> near.host.connections() == 1);
        stream.readTimeout(Duration.ofSeconds(1));
        assertThatThrownBy(() -> assertEchoes(stream)).isInstanceOf(IOException.class);
    }

    @Test
    void aMemberWithNoRelayCarriesNothing(@TempDir Path temp) throws IOException {
        near.host.kill();
        scope = new Scope(SettingsFile.read(Files.writeString(temp.resolve("settings.toml"), "relay = false\n"))
                .settings());
        relay();
        assertThatThrownBy(() -> ash.open(birch, Purpose.JOB)).hasMessageContaining("no answer");
    }

    /** From the first question to the last, among four relays that never answer. */
    private Duration timeToAskFourRelays() throws IOException, InterruptedException {
        BlockingQueue<Long> askedAt = new LinkedBlockingQueue<>();
        for (Node relay : List.of(near, relay(), relay(), relay())) {
            relay.transport.streams().serve(Purpose.RELAY, stream -> {
                askedAt.add(System.nanoTime());
                Thread.sleep(60_000);
            });
        }
        ash.send(birch, new byte[] {7});
        long first = askedAt.take();
        askedAt.take();
        askedAt.take();
        return Duration.ofNanos(askedAt.take() - first);
    }

    @Test
    void membersThatAreOnlyRememberedDoNotMakeThePoolVeryLarge() throws IOException, InterruptedException {
        for (int i = 0; i < 2 * Timing.LARGE_POOL; i++)
            ash.transport.book().put(new Contact(new NodeId("absent" + i), "n", "i", List.of()));

        assertThat(timeToAskFourRelays()).isLessThan(Duration.ofSeconds(1));
    }

    @Test
    void inAVeryLargePoolRelaysAreAskedOneAtATime() throws IOException, InterruptedException {
        ash.transport.circuits().poolSize().set(Timing.LARGE_POOL + 1);

        assertThat(timeToAskFourRelays()).isGreaterThan(Duration.ofSeconds(1));
    }
}
