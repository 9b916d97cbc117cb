package potluck.mesh.membership;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.platform.Json;
import potluck.platform.time.Background;
import potluck.platform.time.Futures;
import potluck.platform.time.Uptime;

/** Typed messages between agents. Each feature declares its own topics and questions. */
public final class Messenger {
    private static final Logger LOG = LoggerFactory.getLogger(Messenger.class);
    private static final Duration REPEAT_AFTER = Duration.ofMillis(700);
    private static final int MAX_ANSWERING = 256;
    private static final String ANSWER = "answer";

    /** One-way messages, which may be lost, repeated or reordered. */
    public record Topic<T>(String name, Class<T> type) {}

    /** Asked again until it is answered, so answering twice must do no harm. */
    public record Question<Q, A>(String name, Class<Q> type, Class<A> answerType) {}

    /** For a question or answer with nothing to say. */
    public record Nothing() {}

    /** A message as it travels: its topic, the number of its question if it has one, and JSON. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Envelope(String topic, long call, byte[] body) {
        byte[] encode() {
            byte[] name = topic.getBytes(UTF_8);
            return ByteBuffer.allocate(1 + name.length + Long.BYTES + body.length)
                    .put((byte) name.length)
                    .put(name)
                    .putLong(call)
                    .put(body)
                    .array();
        }

        static Envelope decode(byte[] bytes) throws ProtocolException {
            int nameLength = bytes.length == 0 ? 0 : bytes[0] & 0xff;
            int bodyStart = 1 + nameLength + Long.BYTES;
            if (bytes.length < bodyStart) throw new ProtocolException("a message is cut short");
            return new Envelope(
                    new String(bytes, 1, nameLength, UTF_8),
                    ByteBuffer.wrap(bytes).getLong(1 + nameLength),
                    Arrays.copyOfRange(bytes, bodyStart, bytes.length));
        }
    }

    private interface Handler {
        void handle(NodeId from, Envelope envelope) throws IOException;
    }

    private record Call(NodeId node, long number) {}

    private final NodeId self;
    private final BiConsumer<NodeId, byte[]> wire;
    private final Map<String, Handler> handlers = new ConcurrentHashMap<>();
    private final Map<Call, CompletableFuture<byte[]>> asked = new ConcurrentHashMap<>();
    private final Set<Call> answering = ConcurrentHashMap.newKeySet();

    Messenger(NodeId self, BiConsumer<NodeId, byte[]> wire) {
        this.self = self;
        this.wire = wire;
        handlers.put(ANSWER, (from, envelope) -> {
            CompletableFuture<byte[]> waiting = asked.get(new Call(from, envelope.call()));
            if (waiting != null) waiting.complete(envelope.body());
        });
    }

    public <T> void send(NodeId to, Topic<T> topic, T message) {
        post(to, new Envelope(topic.name(), 0, Json.write(message)));
    }

    /** {@code listener} runs on a thread of JGroups, and must not block. */
    public <T> void listen(Topic<T> topic, BiConsumer<NodeId, T> listener) {
        handlers.put(topic.name(), (from, envelope) -> listener.accept(from, Json.read(envelope.body(), topic.type())));
    }

    /** {@code answerer} may block. */
    public <Q, A> void answer(Question<Q, A> question, BiFunction<NodeId, Q, A> answerer) {
        handlers.put(question.name(), (from, envelope) -> {
            Q asking = Json.read(envelope.body(), question.type());
            Call call = new Call(from, envelope.call());
            if (answering.size() >= MAX_ANSWERING || !answering.add(call)) return;
            Background.run(() -> {
                try {
                    post(from, new Envelope(ANSWER, call.number(), Json.write(answerer.apply(from, asking))));
                } finally {
                    answering.remove(call);
                }
            });
        });
    }

    /** Blocks. Empty if no answer came in time. The node may be this one. */
    public <Q, A> Optional<A> ask(NodeId node, Question<Q, A> question, Q asking, Duration patience) {
        Call call = new Call(node, ThreadLocalRandom.current().nextLong());
        Envelope envelope = new Envelope(question.name(), call.number(), Json.write(asking));
        CompletableFuture<byte[]> answer = new CompletableFuture<>();
        asked.put(call, answer);
        try {
            long deadline = Uptime.millis() + patience.toMillis();
            for (long left = patience.toMillis();
                    left > 0 && !Thread.currentThread().isInterrupted();
                    left = deadline - Uptime.millis()) {
                post(node, envelope);
                Optional<byte[]> body =
                        Futures.within(Duration.ofMillis(Math.min(left, REPEAT_AFTER.toMillis())), answer);
                if (body.isPresent()) return Optional.of(Json.read(body.get(), question.answerType()));
            }
        } catch (IOException e) {
            LOG.warn("cannot read the answer of {} to {}: {}", node, question.name(), e.toString());
        } finally {
            asked.remove(call);
        }
        return Optional.empty();
    }

    /** Asks all at once. The result keeps their order, and lacks those that did not answer. */
    public <Q, A> Map<NodeId, A> askAll(List<NodeInfo> nodes, Question<Q, A> question, Q asking, Duration patience) {
        List<Optional<A>> answers = Background.map(nodes, node -> ask(node.id(), question, asking, patience));
        Map<NodeId, A> result = new LinkedHashMap<>();
        for (int i = 0; i < nodes.size(); i++) {
            NodeId node = nodes.get(i).id();
            answers.get(i).ifPresent(answer -> result.put(node, answer));
        }
        return result;
    }

    private void post(NodeId to, Envelope envelope) {
        if (to.equals(self)) receive(self, envelope.encode());
        else wire.accept(to, envelope.encode());
    }

    void receive(NodeId from, byte[] bytes) {
        try {
            Envelope envelope = Envelope.decode(bytes);
            // A newer peer may have topics that this agent lacks.
            Handler handler = handlers.get(envelope.topic());
            if (handler != null) handler.handle(from, envelope);
        } catch (IOException e) {
            LOG.warn("dropped a message from {}: {}", from, Text.printable(e.toString()));
        }
    }
}
