package potluck.core.reservation;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/** Collects the effects of one step, and keeps messages to this node off the network. Empty between steps. */
final class Outbox {
    private final NodeId self;
    private final long incarnation;
    private final List<Effect> effects = new ArrayList<>();
    private final Queue<Message> local = new ArrayDeque<>();
    private long sequence;

    Outbox(NodeId self, long incarnation) {
        this.self = self;
        this.incarnation = incarnation;
    }

    NodeId self() {
        return self;
    }

    long incarnation() {
        return incarnation;
    }

    Message.Header header(Attempt attempt, long nowMillis) {
        return new Message.Header(attempt, incarnation, ++sequence, nowMillis);
    }

    void send(NodeId to, Message message) {
        if (to.equals(self)) local.add(message);
        else effects.add(new Effect.Send(to, message));
    }

    void emit(Effect effect) {
        effects.add(effect);
    }

    boolean hasLocal() {
        return !local.isEmpty();
    }

    @Nullable
    Message nextLocal() {
        return local.poll();
    }

    List<Effect> drain() {
        List<Effect> drained = List.copyOf(effects);
        effects.clear();
        return drained;
    }
}
