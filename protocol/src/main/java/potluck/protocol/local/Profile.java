package potluck.protocol.local;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Table;
import potluck.core.Text;

/**
 * Where the time of one launch went, from the return of {@code MPI_Init} to that of {@code MPI_Finalize}.
 *
 * @param calls the costliest first
 * @param traffic point-to-point messages only
 * @param waitedFor the rank that computed clearly longer than the others
 */
public record Profile(
        int step,
        @Nullable Integer task,
        String command,
        List<Rank> ranks,
        List<Call> calls,
        List<Traffic> traffic,
        @Nullable Integer waitedFor) {
    private static final int MAX_RANKS_SHOWN = 32;
    private static final int MAX_ROWS_SHOWN = 8;

    /**
     * The totals of one rank.
     *
     * @param path how the submitter reaches its node
     * @param collectiveBytes the size of the buffers that it gave to collective calls
     */
    public record Rank(
            int rank,
            String node,
            String path,
            double computingSeconds,
            double mpiSeconds,
            long sentBytes,
            long sentMessages,
            long collectiveBytes) {}

    /** Summed over all ranks. */
    public record Call(String call, @Nullable String where, long count, double seconds) {}

    public record Traffic(int from, int to, long bytes, long messages) {}

    /** For a terminal. */
    public String render() {
        return "Profile of " + Text.printable(command) + (task == null ? "" : ", task " + task) + ", with "
                + Text.count(ranks.size(), "rank") + "\n\n" + rankTable() + "\n" + callTable() + trafficTable()
                + verdict() + "\n";
    }

    private String rankTable() {
        Table table = new Table("RANK", "NODE", "COMPUTING", "IN MPI", "SENT", "MESSAGES", "TO COLLECTIVES");
        List<Rank> byWork = ranks.stream()
                .sorted(Comparator.comparingDouble(Rank::computingSeconds))
                .toList();
        int half = MAX_RANKS_SHOWN / 2;
        List<Rank> shown = ranks.size() <= MAX_RANKS_SHOWN
                ? ranks
                : Stream.concat(byWork.stream().limit(half), byWork.stream().skip((long) ranks.size() - half))
                        .sorted(Comparator.comparingInt(Rank::rank))
                        .toList();
        for (Rank rank : shown) {
            long percent = Math.round(100 * rank.mpiSeconds() / (rank.mpiSeconds() + rank.computingSeconds()));
            table.row(
                    rank.rank(),
                    rank.node(),
                    seconds(rank.computingSeconds()),
                    seconds(rank.mpiSeconds()) + " (" + percent + "%)",
                    Text.size(rank.sentBytes()),
                    rank.sentMessages(),
                    Text.size(rank.collectiveBytes()));
        }
        return table.text() + leftOut(ranks.size() - shown.size(), "of the ranks, in between these,");
    }

    private String callTable() {
        Table table = new Table("CALL", "WHERE", "TIMES", "TIME OF ALL RANKS");
        calls.stream()
                .limit(MAX_ROWS_SHOWN)
                .forEach(call -> table.row(
                        call.call(),
                        Objects.requireNonNullElse(call.where(), "-"),
                        call.count(),
                        seconds(call.seconds())));
        return table.text() + "\n";
    }

    private String trafficTable() {
        if (traffic.isEmpty()) return "";
        Table table = new Table("FROM", "TO", "SENT", "MESSAGES");
        traffic.stream()
                .sorted(Comparator.comparingLong(Traffic::bytes).reversed())
                .limit(MAX_ROWS_SHOWN)
                .forEach(pair -> table.row(pair.from(), pair.to(), Text.size(pair.bytes()), pair.messages()));
        return table.text() + leftOut(traffic.size() - MAX_ROWS_SHOWN, "of the pairs, which sent less,") + "\n";
    }

    private static String leftOut(int count, String what) {
        return count <= 0 ? "" : "(" + count + " " + what + " only in `potluck profile JOB --json`)\n";
    }

    /** One sentence on the balance of the work. */
    public String verdict() {
        Rank slowest = ranks.stream()
                .filter(rank -> Objects.equals(rank.rank(), waitedFor))
                .findFirst()
                .orElse(null);
        if (slowest == null) return "No rank computed much longer than the others.";
        double others = ranks.stream()
                .filter(rank -> !rank.equals(slowest))
                .mapToDouble(Rank::computingSeconds)
                .average()
                .orElse(0);
        return Text.printable("The others waited for rank " + slowest.rank() + " on " + slowest.node() + " ("
                + slowest.path() + "): it computed for " + seconds(slowest.computingSeconds()) + ", and they for "
                + seconds(others) + " on average.");
    }

    private static String seconds(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.3f s" : "%.1f s", value);
    }
}
