package potluck.core.ranks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.ranks.RankState.Call;
import potluck.core.ranks.RankState.Operation;
import potluck.core.ranks.RankState.Place;

/** Why some ranks can never go on, and the words for it. */
public final class Deadlock {
    private static final int MAX_GROUPS = 8;
    private static final int NAMED_IN_GROUP = 3;

    public enum Cause {
        RECEIVES(
                "ranks wait to receive from each other, and none of them sends",
                "let one of them send first, or exchange with MPI_Sendrecv; with MPI_Irecv, send before you wait"),
        SENDS(
                "ranks wait to send to each other, and none of them receives",
                "a send waits for its receive once the message is too large to buffer, and MPI_Ssend always does; use MPI_Sendrecv, or post MPI_Irecv before you send"),
        TAGS(
                "a message was sent with one tag, and is awaited with another",
                "give the send and the receive the same tag, or receive with MPI_ANY_TAG"),
        COMMUNICATORS(
                "a message was sent on one communicator, and is awaited on another",
                "give the send and the receive the same communicator"),
        COLLECTIVES(
                "the ranks' collective calls do not match",
                "every rank of a communicator must make the same collective calls, in the same order, with the same root"),
        ABSENT(
                "some ranks wait in a collective call that others cannot come to",
                "every rank of a communicator must make the call; finish the messages that the others wait for before it"),
        FINALIZED(
                "a rank waits for one that has already called MPI_Finalize",
                "every message needs a send and a receive, and a collective call needs every rank; check the `if` or loop around that call, unless that rank has printed an error, as a Python program does before it ends"),
        NO_SENDER(
                "a rank waits for a message that nobody is going to send",
                "check that it receives no more messages than the others send");

        private final String problem;
        private final String cure;

        Cause(String problem, String cure) {
            this.problem = problem;
            this.cure = cure;
        }
    }

    /** {@code peers} are those that the operation waits for; none stands for any. */
    record Stuck(RankState rank, Operation operation, List<Integer> peers, Unreceived.@Nullable Batch nearMiss) {
        boolean missesByTag() {
            return nearMiss != null
                    && nearMiss.label() != null
                    && nearMiss.label().communicator() == operation.communicator();
        }
    }

    private final Cause cause;
    private final boolean isWholeJob;
    private final List<Stuck> stuck;
    private final List<RankState> finalizing;
    private final Collectives.@Nullable Mismatch mismatch;

    Deadlock(
            Cause cause,
            List<Stuck> stuck,
            List<RankState> finalizing,
            Collectives.@Nullable Mismatch mismatch,
            boolean isWholeJob) {
        this.isWholeJob = isWholeJob;
        this.cause = cause;
        this.stuck = stuck;
        this.finalizing = finalizing;
        this.mismatch = mismatch;
    }

    /** Those that are stuck. */
    List<Integer> ranks() {
        return ranksOf(stuck.stream());
    }

    public Cause cause() {
        return cause;
    }

    /** {@code where} gives an empty text for a place that it cannot name. */
    public Failure explain(Function<Place, String> where) {
        Function<@Nullable Call, String> name = call -> call == null ? "MPI" : call.describe(where);
        List<String> lines = new ArrayList<>();
        if (mismatch != null) lines.add(describe(mismatch, name));
        Map<String, List<Stuck>> groups = new LinkedHashMap<>();
        for (Stuck each : stuck)
            groups.computeIfAbsent(name.apply(each.rank().call()), key -> new ArrayList<>())
                    .add(each);
        groups.entrySet().stream()
                .limit(MAX_GROUPS)
                .forEach(group -> describe(group.getKey(), group.getValue(), name, lines));
        List<Integer> others = ranksOf(groups.values().stream().skip(MAX_GROUPS).flatMap(List::stream));
        if (!others.isEmpty()) lines.add(subject(others, "waits", "wait") + " elsewhere; see `potluck ranks`");
        if (!finalizing.isEmpty())
            lines.add(
                    subject(finalizing.stream().map(RankState::rank).toList(), "has", "have") + " called MPI_Finalize");
        if (!isWholeJob) lines.add("the other ranks cannot end these waits, whatever they go on to do");
        return Failure.cannot("deadlock: " + cause.problem, String.join("\n", lines), cause.cure);
    }

    private static String describe(Collectives.Mismatch calls, Function<@Nullable Call, String> name) {
        boolean byRoot =
                calls.call().call().name().equals(calls.otherCall().call().name());
        Function<RankState.Collective, String> one =
                call -> name.apply(call.call()) + (byRoot ? " with root " + call.root() : "");
        return "rank " + calls.rank() + " called " + one.apply(calls.call()) + " where rank " + calls.otherRank()
                + " called " + one.apply(calls.otherCall());
    }

    private static void describe(
            String call, List<Stuck> group, Function<@Nullable Call, String> name, List<String> lines) {
        Map<String, List<Stuck>> alike = new LinkedHashMap<>();
        for (Stuck each : group)
            alike.computeIfAbsent(purpose(each, name), key -> new ArrayList<>()).add(each);
        int named = alike.size() > NAMED_IN_GROUP + 1 ? NAMED_IN_GROUP : alike.size();
        alike.entrySet().stream()
                .limit(named)
                .forEach(same -> lines.add(
                        subject(ranksOf(same.getValue().stream()), "waits", "wait") + " in " + call + same.getKey()));
        List<Integer> rest = ranksOf(alike.values().stream().skip(named).flatMap(List::stream));
        if (!rest.isEmpty()) lines.add(subject(rest, "waits", "wait") + " there too");
    }

    private static String purpose(Stuck stuck, Function<@Nullable Call, String> name) {
        Operation operation = stuck.operation();
        String peers = stuck.peers().isEmpty() ? "any rank" : RankLists.name(stuck.peers());
        String tag = operation.tag() == RankState.ANY ? "" : " with tag " + operation.tag();
        String what = switch (operation.kind()) {
            case SEND -> " for " + peers + " to receive " + Text.count(operation.elements(), "element") + tag;
            case RECEIVE -> " for a message from " + peers + tag;
            case COLLECTIVE -> stuck.peers().isEmpty() ? "" : " for " + peers;
        };
        if (!operation.call().equals(stuck.rank().call())) what += " (" + name.apply(operation.call()) + ")";
        Unreceived.Batch miss = stuck.nearMiss();
        if (miss == null || miss.label() == null) return what;
        return what + ", but rank " + miss.from() + " sent "
                + (stuck.missesByTag() ? "tag " + miss.label().tag() : "it on another communicator");
    }

    private static List<Integer> ranksOf(Stream<Stuck> some) {
        return some.map(each -> each.rank().rank()).toList();
    }

    private static String subject(List<Integer> ranks, String singular, String plural) {
        return RankLists.name(ranks) + " " + (ranks.size() == 1 ? singular : plural);
    }
}
