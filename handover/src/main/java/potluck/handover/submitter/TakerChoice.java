package potluck.handover.submitter;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.handover.link.Fitness;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.Routes;

/** Finds the node that {@code --hand-to} means. */
public final class TakerChoice {
    private static final String ANY = "any";
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(3);
    // Beyond this, a longer time up says no more.
    private static final Duration LONG_UP = Duration.ofDays(1);

    private final Roster roster;
    private final Messenger messenger;
    private final Routes routes;

    public TakerChoice(Roster roster, Messenger messenger, Routes routes) {
        this.roster = roster;
        this.messenger = messenger;
        this.routes = routes;
    }

    NodeInfo self() {
        return roster.self();
    }

    /** {@code needed} is the node of the jobs that this one waits for, if it has any. */
    NodeInfo choose(String word, Optional<String> needed) {
        List<NodeInfo> others = roster.otherMembers();
        boolean isAny = word.equals(ANY)
                && others.stream().noneMatch(node -> node.name().equals(ANY));
        if (isAny && needed.isEmpty()) return best(others);
        String name = isAny ? needed.orElseThrow() : word;
        String problem = "cannot hand the job to " + name;
        if (needed.filter(other -> !other.equals(name)).isPresent())
            throw Failure.cannot(
                            problem,
                            "it waits for a job that is on " + needed.get(),
                            "hand it to " + needed.get() + " too")
                    .exception();
        if (name.equals(roster.self().name()))
            throw Failure.usage(problem, "that is this node", "use --detach").exception();
        NodeInfo node = others.stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow(() -> Failure.cannot(problem, "no such node is in the pool now", "see `potluck nodes`")
                        .exception());
        if (!isOfOwnKind(node))
            throw Failure.cannot(
                            problem,
                            "it is " + node.machine().arch() + ", and cannot run this machine's software",
                            "choose another node")
                    .exception();
        // Before the user is asked about any file.
        Optional<Failure> obstacle = messenger
                .ask(node.id(), Fitness.QUESTION, new Messenger.Nothing(), ANSWER_TIMEOUT)
                .map(Fitness::obstacle);
        if (obstacle.isPresent()) throw obstacle.get().exception();
        return node;
    }

    private boolean isOfOwnKind(NodeInfo node) {
        return node.machine().arch().equals(roster.self().machine().arch());
    }

    private NodeInfo best(List<NodeInfo> nodes) {
        Map<NodeId, Fitness> answers = messenger.askAll(
                nodes.stream().filter(this::isOfOwnKind).toList(),
                Fitness.QUESTION,
                new Messenger.Nothing(),
                ANSWER_TIMEOUT);
        Function<NodeInfo, Fitness> fitness = node -> Objects.requireNonNull(answers.get(node.id()));
        return nodes.stream()
                .filter(node ->
                        answers.containsKey(node.id()) && fitness.apply(node).obstacle() == null)
                .max(Comparator.<NodeInfo, Boolean>comparing(
                                node -> fitness.apply(node).isOnMains())
                        .thenComparing(node -> Math.min(fitness.apply(node).upMillis(), LONG_UP.toMillis())
                                / Duration.ofHours(1).toMillis())
                        .thenComparing(node -> routes.to(node.id())
                                .filter(route -> !route.isRelayed())
                                .isPresent())
                        .thenComparing(NodeInfo::name))
                .orElseThrow(() -> Failure.cannot(
                                "cannot hand the job to any node",
                                "no other node of this machine's kind takes jobs now",
                                "on one that stays on, run `potluck stop`, then `potluck start --take-jobs`")
                        .exception());
    }
}
