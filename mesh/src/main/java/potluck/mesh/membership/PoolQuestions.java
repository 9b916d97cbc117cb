package potluck.mesh.membership;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import potluck.core.NodeId;
import potluck.platform.Json;
import potluck.platform.time.Scheduler;

/**
 * Questions for every node, which any member may ask. In a large pool the coordinator asks in the member's place, so a
 * whole class can do so without each making a circuit to all the others.
 */
public final class PoolQuestions {
    private static final long FRESH_MILLIS = 500;
    private static final Duration FOR_THE_COORDINATOR = Duration.ofSeconds(1);

    private record Asked(String json) {}

    private record Answer(NodeId node, String json) {}

    private record Answers(List<Answer> all) {}

    private record Round(long atMillis, CompletableFuture<Answers> answers) {}

    private final Roster roster;
    private final Greetings greetings;
    private final Messenger messenger;
    private final Scheduler scheduler;

    PoolQuestions(Roster roster, Greetings greetings, Messenger messenger, Scheduler scheduler) {
        this.greetings = greetings;
        this.roster = roster;
        this.messenger = messenger;
        this.scheduler = scheduler;
    }

    /**
     * Gives the way to ask. That blocks, and its result lacks the nodes that did not answer. Nodes cannot tell who has
     * asked, so {@code question} must change nothing, and have the same answer for everyone.
     */
    public <Q, A> Function<Q, Map<NodeId, A>> offer(Messenger.Question<Q, A> question, Duration timeout) {
        Gathering<Q, A> gathering = new Gathering<>(question, timeout);
        messenger.answer(gathering.ofAll, (from, asked) -> gathering.onBehalf(asked));
        return gathering::ask;
    }

    private static String text(Object value) {
        return new String(Json.write(value), UTF_8);
    }

    private static <T> Optional<T> parse(String json, Class<T> type) {
        try {
            return Optional.of(Json.read(json.getBytes(UTF_8), type));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private final class Gathering<Q, A> {
        private final Messenger.Question<Q, A> question;
        private final Messenger.Question<Asked, Answers> ofAll;
        private final Duration timeout;
        private final Map<Asked, Round> rounds = new HashMap<>();

        Gathering(Messenger.Question<Q, A> question, Duration timeout) {
            this.question = question;
            this.timeout = timeout;
            ofAll = new Messenger.Question<>(question.name() + "-of-all", Asked.class, Answers.class);
        }

        Map<NodeId, A> ask(Q asking) {
            // A newcomer is often asked for `nodes` before it has a view.
            Optional<Answers> gathered = roster.coordinator()
                    .or(() -> greetings.otherCoordinators().stream().findFirst())
                    .filter(coordinator -> !roster.isSmall())
                    .flatMap(coordinator -> messenger.ask(
                            coordinator, ofAll, new Asked(text(asking)), timeout.plus(FOR_THE_COORDINATOR)));
            if (gathered.isEmpty()) return messenger.askAll(roster.all(), question, asking, timeout);
            Map<NodeId, A> answers = new LinkedHashMap<>();
            gathered.get()
                    .all()
                    .forEach(answer -> parse(answer.json(), question.answerType())
                            .ifPresent(value -> answers.put(answer.node(), value)));
            // What this node has just done must show.
            answers.putAll(messenger.askAll(List.of(roster.self()), question, asking, timeout));
            return answers;
        }

        Answers onBehalf(Asked asked) {
            return roundFor(asked).answers().join();
        }

        private synchronized Round roundFor(Asked asked) {
            rounds.values().removeIf(round -> scheduler.millis() - round.atMillis() > FRESH_MILLIS);
            return rounds.computeIfAbsent(
                    asked, key -> new Round(scheduler.millis(), scheduler.call(() -> gather(asked))));
        }

        private Answers gather(Asked asked) {
            return new Answers(parse(asked.json(), question.type()).stream()
                    .flatMap(asking -> messenger.askAll(roster.all(), question, asking, timeout).entrySet().stream())
                    .map(answer -> new Answer(answer.getKey(), text(answer.getValue())))
                    .toList());
        }
    }
}
