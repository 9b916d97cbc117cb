package potluck.core.ranks;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.ranks.RankState.Operation;
import potluck.core.ranks.RankState.Place;

/** Finds the receive that an MPI means when it ends a job over a truncated message. */
public final class ShortReceive {
    private record Pair(RankState receiver, Operation receive, Unreceived.Batch batch) {
        boolean hasMoreElements() {
            return batch.isLastSent() && batch.sender().lastElements() > receive.elements();
        }
    }

    private ShortReceive() {}

    /** Whether an MPI's own words say so. */
    public static boolean isReportedIn(String words) {
        return words.contains("MPI_ERR_TRUNCATE") || words.contains("Message truncated");
    }

    /** Takes every rank in order, at {@link RankState.Depth#END}. Empty unless it is clear which call it was. */
    public static Optional<Failure> explain(List<RankState> ranks, int status, Function<Place, String> where) {
        List<RankState> seen =
                ranks.stream().filter(rank -> rank.messages() != null).toList();
        Unreceived unreceived = new Unreceived(seen);
        List<Pair> pairs = seen.stream()
                .filter(rank -> rank.phase() == RankState.Phase.IN_MPI)
                .flatMap(rank -> pairsOf(rank, unreceived))
                .toList();
        return pairs.stream()
                .filter(pair -> pair.hasMoreElements() || pairs.size() == 1)
                .findFirst()
                .map(pair -> describe(pair, status, where));
    }

    private static Stream<Pair> pairsOf(RankState rank, Unreceived unreceived) {
        return rank.awaited().stream()
                .filter(each -> each.kind() == RankState.Kind.RECEIVE)
                .flatMap(receive -> unreceived.to(rank.rank()).stream()
                        .filter(batch -> batch.mayFit(receive))
                        .map(batch -> new Pair(rank, receive, batch)));
    }

    private static Failure describe(Pair pair, int status, Function<Place, String> where) {
        RankState.Channel sender = pair.batch().sender();
        String sent = !pair.batch().isLastSent()
                ? "rank " + pair.batch().from() + " sent more"
                : (pair.batch().count() == 1
                                ? "rank " + pair.batch().from() + " sent "
                                : "the latest message of rank " + pair.batch().from() + " had ")
                        + Text.count(sender.lastElements(), "element") + " in "
                        + sender.lastSend().describe(where);
        return new Failure(
                "a receive is too short for its message",
                "rank " + pair.receiver().rank() + " has room for "
                        + Text.count(pair.receive().elements(), "element") + " in "
                        + pair.receive().call().describe(where) + "\n" + sent,
                "give the receive the send's datatype, and a count and a buffer at least as large; MPI_Probe and MPI_Get_count tell a message's length",
                status);
    }
}
