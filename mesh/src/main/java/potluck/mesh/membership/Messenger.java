package potluck.mesh.membership;

import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.reservation.Timing;
import potluck.platform.Json;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.peer.Envelope;

/** Typed messages between agents. Each feature declares its own topics and questions. */
public final class Messenger {
    private static final Logger LOG = LoggerFactory.getLogger(Messenger.class);

    /** One-way messages, which may be lost or reordered. */
    public record Topic<T>(String name, Class<T> type) {}

    /** Asked once. It outlives a broken connection, but not the agent that it was sent to. */
    public record Question<Q, A>(String name, Class<Q> type, Class<A> answerType) {}

    public record Timed<A>(A answer, Duration took) {}

    /** For a question or answer with nothing to say. */
    public record Nothing() {}

    /** Takes the bytes to other nodes. None of its methods blocks. */
    interface Carrier {
        void deliverTo(Receiver receiver);

        void send(NodeId to, byte[] bytes);

        /** Reliably, to every other member of the view. */
        void sendToView(byte[] bytes);

        /** Cancelling the result forgets the request. */
        CompletableFuture<byte[]> request(NodeId to, byte[] bytes);
    }

    interface Receiver {
        void receive(NodeId from, byte[] bytes, Consumer<byte[]> reply);
    }

    private interface Handler {
        void handle(NodeId from, byte[] body, Consumer<byte[]> reply) throws IOException;
    }

    private final NodeId self;
    private final Carrier carrier;
    private final Scheduler scheduler;
    private final Map<String, Handler> handlers = new ConcurrentHashMap<>();
    private final Semaphore roomToAnswer = new Semaphore(Timing.MAX_ANSWERING);

    Messenger(NodeId self, Carrier carrier, Scheduler scheduler) {
        this.self = self;
        this.carrier = carrier;
        this.scheduler = scheduler;
        carrier.deliverTo(this::receive);
    }

    private static byte[] encode(String topic, Object message) {
        return new Envelope(topic, Json.write(message)).encode();
    }

    /** To any node, in the view or not. Never blocks. */
    public <T> void send(NodeId to, Topic<T> topic, T message) {
        byte[] bytes = encode(topic.name(), message);
        if (to.equals(self)) receive(self, bytes, answer -> {});
        else carrier.send(to, bytes);
    }

    <T> void sendToView(Topic<T> topic, T message) {
        carrier.sendToView(encode(topic.name(), message));
    }

    /** {@code listener} may run on the thread that reads a circuit, and must not block. */
    public <T> void listen(Topic<T> topic, BiConsumer<NodeId, T> listener) {
        handlers.put(topic.name(), (from, body, reply) -> listener.accept(from, Json.read(body, topic.type())));
    }

    /** {@code answerer} may block. */
    public <Q, A> void answer(Question<Q, A> question, BiFunction<NodeId, Q, A> answerer) {
        handlers.put(question.name(), (from, body, reply) -> {
            Q asking = Json.read(body, question.type());
            if (!roomToAnswer.tryAcquire()) return;
            scheduler.run(() -> {
                try {
                    reply.accept(Json.write(answerer.apply(from, asking)));
                } finally {
                    roomToAnswer.release();
                }
            });
        });
    }

    /** Blocks. Empty if no answer came in time. The node may be this one. */
    public <Q, A> Optional<A> ask(NodeId node, Question<Q, A> question, Q asking, Duration timeout) {
        return await(node, question, request(node, encode(question.name(), asking)), timeout);
    }

    /** Asks all at once. The result keeps their order, and lacks those that did not answer. */
    public <Q, A> Map<NodeId, A> askAll(List<NodeInfo> nodes, Question<Q, A> question, Q asking, Duration timeout) {
        Map<NodeId, A> answers = new LinkedHashMap<>();
        timeAll(nodes, question, asking, timeout).forEach((node, timed) -> answers.put(node, timed.answer()));
        return answers;
    }

    /** As {@link #askAll}, with the time that each answer took. */
    public <Q, A> Map<NodeId, Timed<A>> timeAll(
            List<NodeInfo> nodes, Question<Q, A> question, Q asking, Duration timeout) {
        record Asked(CompletableFuture<byte[]> request, CompletableFuture<Duration> took) {}
        long deadline = scheduler.millis() + timeout.toMillis();
        byte[] bytes = encode(question.name(), asking);
        Map<NodeId, Asked> requests = new LinkedHashMap<>();
        nodes.forEach(node -> requests.computeIfAbsent(node.id(), id -> {
            long start = scheduler.nanos();
            CompletableFuture<byte[]> request = request(id, bytes);
            return new Asked(request, request.thenApply(answer -> Duration.ofNanos(scheduler.nanos() - start)));
        }));
        Map<NodeId, Timed<A>> answers = new LinkedHashMap<>();
        requests.forEach((node, asked) -> await(
                        node, question, asked.request(), Duration.ofMillis(deadline - scheduler.millis()))
                .ifPresent(answer ->
                        answers.put(node, new Timed<>(answer, asked.took().join()))));
        return answers;
    }

    private CompletableFuture<byte[]> request(NodeId node, byte[] bytes) {
        if (!node.equals(self)) return carrier.request(node, bytes);
        CompletableFuture<byte[]> answer = new CompletableFuture<>();
        receive(self, bytes, answer::complete);
        return answer;
    }

    private static <A> Optional<A> await(
            NodeId node, Question<?, A> question, CompletableFuture<byte[]> request, Duration timeout) {
        try {
            Optional<byte[]> body = Futures.within(timeout, request);
            if (body.isPresent()) return Optional.of(Json.read(body.get(), question.answerType()));
            request.cancel(false);
        } catch (IOException e) {
            LOG.warn("cannot read the answer of {} to {}: {}", node, question.name(), Text.printable(e.toString()));
        }
        return Optional.empty();
    }

    private void receive(NodeId from, byte[] bytes, Consumer<byte[]> reply) {
        try {
            Envelope envelope = Envelope.decode(bytes);
            // A newer peer may have topics that this agent lacks.
            Handler handler = handlers.get(envelope.topic());
            if (handler != null) handler.handle(from, envelope.body(), reply);
        } catch (IOException e) {
            LOG.warn("dropped a message from {}: {}", from, Text.printable(e.toString()));
        }
    }
}
