package potluck.mesh.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import potluck.core.NodeId;
import potluck.mesh.identity.Credential;
import potluck.platform.Json;
import potluck.protocol.Frame;
import potluck.protocol.peer.CircuitFrame;
import potluck.protocol.peer.CircuitFrame.Kind;
import potluck.protocol.peer.Handshake;
import potluck.protocol.peer.RelayProtocol;

/** Whatever a peer sends on a circuit is taken in or ends the session, and what is sent back is always well formed. */
public final class CircuitFuzzer implements Multiplexer.Wire, Multiplexer.Receiver {
    private final Multiplexer session =
            new Multiplexer(new Credential(new NodeId("birch"), "invite"), new MessageQueue(), this, () -> 0);
    private final List<PeerStream> streams = new ArrayList<>();
    private final ByteBuffer sent = ByteBuffer.allocate(2 * CircuitFrame.MAX_BYTES);

    private CircuitFuzzer() {}

    public static List<byte[]> seeds() {
        byte[] text = {1, 2, 3};
        ByteBuffer frames = ByteBuffer.allocate(1000);
        for (CircuitFrame frame : List.of(
                CircuitFrame.open(1, 'J', 100),
                new CircuitFrame(Kind.DATA, 1, text),
                new CircuitFrame(Kind.DATA, -1, text),
                CircuitFrame.credit(-1, 10),
                new CircuitFrame(Kind.MESSAGE, 0, text),
                CircuitFrame.empty(Kind.PING, 0),
                CircuitFrame.empty(Kind.ACK, 0),
                CircuitFrame.empty(Kind.CLOSE, 1),
                CircuitFrame.empty(Kind.REJECT, -1))) new CircuitFrame.Stamped(frame, 1, true).writeTo(frames);
        byte[] hello = new Handshake.Hello(1, 2, 3, 4, "192.0.2.2:7800", "[2001:db8::1]:40000").encode();
        return List.of(
                Arrays.copyOf(frames.array(), frames.position()),
                Json.write(new RelayProtocol.Hole(new NodeId("ash"), "192.0.2.2:40000")),
                new Handshake.Opening(Handshake.CIRCUIT, Handshake.VERSION, hello).payload());
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        try {
            Link.endpoint(Handshake.Hello.decode(Handshake.Opening.of(new Frame(Handshake.CIRCUIT, input))
                            .body())
                    .peersEnd());
        } catch (ProtocolException e) {
            // Most inputs are no opening.
        }
        for (Callable<?> reader : List.<Callable<?>>of(
                () -> RelayProtocol.target(new Frame(RelayProtocol.TARGET, input)),
                () -> RelayProtocol.busyMillis(new Frame(RelayProtocol.OFFER, input)),
                () -> Link.endpoint(Json.read(input, RelayProtocol.Hole.class).seenAt()))) {
            assertThat(catchThrowable(reader::call))
                    .satisfiesAnyOf(
                            error -> assertThat(error).isNull(),
                            error -> assertThat(error).isInstanceOf(IOException.class));
        }
        new CircuitFuzzer().feed(new ByteArrayInputStream(input));
    }

    private void feed(ByteArrayInputStream input) throws IOException {
        session.attach(this, 0);
        streams.add(session.open(Purpose.JOB));
        streams.get(0).out().write(new byte[10]);
        try {
            while (true) session.receive(this, CircuitFrame.Stamped.read(input, byte[]::new));
        } catch (IOException e) {
            session.end("the input is over");
        }
        for (PeerStream stream : streams) {
            try (stream) {
                stream.in().readAllBytes();
            } catch (IOException e) {
                assertThat(e.getMessage()).containsAnyOf("the input is over", "does not take");
            }
        }
    }

    @Override
    public String remoteAddress() {
        return "192.0.2.2";
    }

    @Override
    public void flush() {
        session.fill(this, sent.clear());
        ByteArrayInputStream frames = new ByteArrayInputStream(sent.array(), 0, sent.position());
        try {
            while (frames.available() > 0) CircuitFrame.Stamped.read(frames, byte[]::new);
        } catch (IOException e) {
            throw new AssertionError("it sent what it could not read itself", e);
        }
    }

    @Override
    public void onMessage(Credential from, byte[] message) {}

    @Override
    public boolean onStream(char purpose, PeerStream stream) {
        return purpose == Purpose.JOB.code && streams.add(stream);
    }
}
