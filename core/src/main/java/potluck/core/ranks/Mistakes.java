package potluck.core.ranks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.ranks.RankState.Call;
import potluck.core.ranks.RankState.Operation;
import potluck.core.ranks.RankState.Place;

/** Finds what {@code --check} looks for, in the ranks as they were at the step's end. As with deadlocks, any doubt means no mistake. */
public final class Mistakes {
    private static final int MOST_LINES = 4;

    enum Kind {
        TYPES(
                "a message was received as another type than it was sent as",
                "give the send and the receive the same datatype, the one that fits the buffer"),
        COLLECTIVES(
                "the ranks' collective calls do not match",
                "every rank must make the same call, with the same root and count; in MPI_Gather and MPI_Scatter, both counts are for one rank"),
        MESSAGES(
                "a message was sent, and never received",
                "receive every message before MPI_Finalize; check the `if` or loop around the receive"),
        REQUESTS(
                "a nonblocking call was never completed",
                "call MPI_Wait on its request before you use its buffer again, and before MPI_Finalize"),
        INPUT(
                "a rank other than 0 has read stdin, and found it empty",
                "only rank 0 gets the input, so read it there and pass it on with MPI_Bcast");

        private final String problem;
        private final String cure;

        Kind(String problem, String cure) {
            this.problem = problem;
            this.cure = cure;
        }
    }

    private final List<RankState> ranks;
    private final Function<Place, String> where;
    // Many ranks make the same mistake at the same place, which is said once.
    private final Map<Kind, Map<String, String>> lines = new LinkedHashMap<>();

    private Mistakes(List<RankState> ranks, Function<Place, String> where) {
        this.ranks = ranks;
        this.where = where;
    }

    /** Takes every rank in order, at {@link RankState.Depth#END}. */
    public static List<Failure> find(List<RankState> ranks, boolean onlyFirstHasInput, Function<Place, String> where) {
        Mistakes found = new Mistakes(ranks, where);
        List<RankState> clear = ranks.stream().filter(Mistakes::isClear).toList();
        new TypeMistakes(found).compare(clear);
        new CollectiveMistakes(found)
                .compare(ranks.stream()
                        .filter(rank -> rank.checks() != null && !rank.checks().hasOtherThreads())
                        .toList());
        clear.stream().filter(RankState::isFinalizing).forEach(found::findRequests);
        if (clear.size() == ranks.size() && ranks.stream().allMatch(rank -> rank.phase() == RankState.Phase.FINALIZED))
            found.findMessages();
        if (onlyFirstHasInput) found.findReaders();
        List<Failure> failures = new ArrayList<>();
        found.lines.forEach((kind, its) -> failures.add(Failure.cannot(
                "mistake: " + kind.problem,
                its.values().stream().limit(MOST_LINES).collect(Collectors.joining("\n"))
                        + (its.size() > MOST_LINES
                                ? "\nand so on, at " + Text.count((long) its.size() - MOST_LINES, "other place")
                                : ""),
                kind.cure)));
        return failures;
    }

    /** Whether its counts can be trusted. */
    public static boolean isClear(RankState rank) {
        return rank.checks() != null
                && rank.messages() != null
                && !rank.messages().inDoubt();
    }

    static RankChecks checksOf(RankState rank) {
        return Objects.requireNonNull(rank.checks());
    }

    String name(Call call) {
        return call.describe(where);
    }

    /** Of the lines that have the same {@code place}, the first is kept. */
    void add(Kind kind, String place, String line) {
        lines.computeIfAbsent(kind, any -> new LinkedHashMap<>()).putIfAbsent(place, line);
    }

    private void findRequests(RankState rank) {
        for (Operation begun : rank.operations())
            add(
                    Kind.REQUESTS,
                    name(begun.call()),
                    "rank " + rank.rank() + " called " + name(begun.call()) + ", and did not wait for it");
    }

    private void findMessages() {
        Unreceived unreceived = new Unreceived(ranks);
        if (!unreceived.addsUp()) return;
        for (RankState receiver : ranks) {
            // It may have received in a way that is not observed.
            if (checksOf(receiver).lacksRequests()) continue;
            for (Unreceived.Batch batch : unreceived.to(receiver.rank())) {
                if (batch.isExpectedBy(receiver)) continue;
                String send = name(batch.sender().lastSend());
                add(
                        Kind.MESSAGES,
                        send,
                        "rank " + receiver.rank() + " did not receive " + Text.count(batch.count(), "message")
                                + (batch.label() == null
                                        ? ""
                                        : " with tag " + batch.label().tag()) + " from rank "
                                + batch.from() + (batch.isLastSent() ? ", whose last such send was " + send : ""));
            }
        }
    }

    private void findReaders() {
        Map<String, List<Integer>> byPlace = new LinkedHashMap<>();
        for (RankState rank : ranks) {
            if (rank.rank() == 0
                    || rank.checks() == null
                    || rank.checks().aroundInput().size() != 2) continue;
            List<Call> around = rank.checks().aroundInput();
            String after = around.get(0).name().startsWith("MPI_Init") ? "" : "after " + name(around.get(0)) + " and ";
            byPlace.computeIfAbsent(after + "before " + name(around.get(1)), any -> new ArrayList<>())
                    .add(rank.rank());
        }
        byPlace.forEach((place, readers) -> add(Kind.INPUT, place, RankLists.name(readers) + " read it " + place));
    }
}
