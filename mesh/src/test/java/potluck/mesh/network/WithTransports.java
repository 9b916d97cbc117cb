package potluck.mesh.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.NodeId;
import potluck.mesh.SkippingClock;
import potluck.mesh.TestNetwork;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Owner;
import potluck.mesh.identity.PolicyStore;
import potluck.platform.settings.SettingsFile;
import potluck.platform.time.Scheduler;

/** Tests of agents' transports on a made-up network. Each begins with two. */
abstract class WithTransports {
    static final Duration PATIENCE = Duration.ofSeconds(20);

    final Owner owner = Owner.create("physics");
    final TestNetwork network = new TestNetwork();
    final SkippingClock clock = new SkippingClock();
    final Scheduler threads = new Scheduler(clock);
    final List<Node> started = new ArrayList<>();
    Scope scope;
    Node ash;
    Node birch;

    /** It echoes {@code JOB} streams. */
    final class Node {
        final TestNetwork.Host host;
        final Identity identity;
        final NodeId id;
        final PolicyStore policy;
        final Transport transport;
        final BlockingQueue<byte[]> messages = new LinkedBlockingQueue<>();

        Node(TestNetwork.Host host, Identity identity) {
            this.host = host;
            this.identity = identity;
            id = identity.credential().node();
            policy = new PolicyStore(identity);
            Listener listener = new Listener(host.network(), scope, Optional.empty(), Optional.empty(), threads);
            transport = new Transport(listener, identity, policy, threads);
            transport.streams().serve(Purpose.JOB, stream -> stream.in().transferTo(stream.out()));
            transport.circuits().onMessage((from, message) -> messages.add(message));
            transport.start();
            for (Node other : started) {
                learnOf(other);
                other.learnOf(this);
            }
            started.add(this);
        }

        void learnOf(Node other) {
            Transport theirs = other.transport;
            transport
                    .book()
                    .put(new Contact(
                            other.id,
                            "n",
                            "i",
                            theirs.endpoints(theirs.network().interfaces())));
        }

        PeerStream open(Node to, Purpose purpose) throws IOException {
            return transport.streams().open(to.id, purpose);
        }

        PeerStream workingStream(Node to) throws IOException {
            PeerStream stream = open(to, Purpose.JOB);
            assertEchoes(stream);
            return stream;
        }

        void send(Node to, byte[] message) {
            transport.circuits().send(to.id, message);
        }
    }

    @BeforeEach
    void start(@TempDir Path temp) {
        scope = new Scope(SettingsFile.read(temp.resolve("settings.toml")).settings());
        ash = newNode();
        birch = newNode();
    }

    @AfterEach
    void stop() {
        started.forEach(node -> node.host.kill());
        threads.close();
    }

    static void assertEchoes(PeerStream stream) throws IOException {
        stream.frames().write('q', "hello");
        assertThat(stream.frames().read().text()).isEqualTo("hello");
    }

    static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    CompletableFuture<Boolean> write(PeerStream stream, byte[] bytes) {
        return threads.call(() -> {
            stream.out().write(bytes);
            return true;
        });
    }

    /** Writes until it fails, and counts what it has written. */
    CompletableFuture<Void> flood(PeerStream stream, AtomicLong written) {
        return threads.call(() -> {
            byte[] block = new byte[32 << 10];
            while (true) {
                stream.out().write(block);
                written.addAndGet(block.length);
            }
        });
    }

    Node newNode() {
        return new Node(network.host(), Identity.enrol(owner.invite(List.of())));
    }
}
