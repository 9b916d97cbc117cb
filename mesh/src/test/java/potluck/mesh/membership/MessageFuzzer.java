package potluck.mesh.membership;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.logging.LogManager;
import java.util.stream.Stream;
import potluck.core.NodeId;
import potluck.core.reservation.Message;
import potluck.mesh.TestNodeInfo;
import potluck.platform.Json;
import potluck.platform.SampleMessages;
import potluck.platform.time.Scheduler;
import potluck.protocol.peer.Envelope;

/** A peer's bytes are dropped, or give a value that can be passed on unchanged. */
public final class MessageFuzzer implements Messenger.Carrier {
    private static final NodeId PEER = new NodeId("birch");
    private static final MessageFuzzer CARRIER = new MessageFuzzer();
    private static final Messenger MESSENGER = new Messenger(new NodeId("ash"), CARRIER, new Scheduler(() -> 0));

    private Messenger.Receiver receiver;

    private MessageFuzzer() {}

    public static List<byte[]> seeds() {
        NodeInfo node = new TestNodeInfo("ash", 1)
                .rdma(TestNodeInfo.infiniBand("ACTIVE", 100))
                .build();
        return Stream.concat(
                        SampleMessages.all().stream().map(message -> new Envelope("slots", Json.write(message))),
                        Stream.of(new Envelope("node", Json.write(node))))
                .map(Envelope::encode)
                .toList();
    }

    public static void fuzzerInitialize() {
        // Each dropped message is logged.
        LogManager.getLogManager().reset();
        listen("slots", Message.class);
        listen("node", NodeInfo.class);
    }

    private static <T> void listen(String topic, Class<T> type) {
        MESSENGER.listen(new Messenger.Topic<>(topic, type), (from, value) -> {
            try {
                assertThat(Json.read(Json.write(value), type)).isEqualTo(value);
            } catch (IOException e) {
                throw new AssertionError("cannot read back " + value, e);
            }
        });
    }

    public static void fuzzerTestOneInput(byte[] input) {
        CARRIER.receiver.receive(PEER, input, answer -> {});
    }

    @Override
    public void deliverTo(Messenger.Receiver next) {
        receiver = next;
    }

    @Override
    public void send(NodeId to, byte[] bytes) {}

    @Override
    public void sendToView(byte[] bytes) {}

    @Override
    public CompletableFuture<byte[]> request(NodeId to, byte[] bytes) {
        return new CompletableFuture<>();
    }
}
