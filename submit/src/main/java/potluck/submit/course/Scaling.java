package potluck.submit.course;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Table;

/**
 * The result of a scaling study.
 *
 * @param timedBy program, mpi or job: the program's own line, the time from {@code MPI_Init} to {@code MPI_Finalize}, or the whole job's
 */
public record Scaling(String command, boolean weak, String timedBy, List<Row> rows, List<Skipped> skipped) {
    /**
     * One size. Its seconds are medians over the runs, and those of computing and of MPI are the ranks' averages.
     *
     * @param nodes of all its runs
     * @param network the networks of those, and how the ranks reached each other
     */
    public record Row(
            int ranks,
            double seconds,
            double minSeconds,
            double maxSeconds,
            List<Double> runs,
            double speedup,
            double efficiency,
            @Nullable Double computingSeconds,
            @Nullable Double mpiSeconds,
            List<String> nodes,
            List<String> processors,
            String network) {}

    public record Skipped(int ranks, String reason) {}

    /** One run. What it cannot tell is null. */
    record Run(
            @Nullable Double ownSeconds,
            @Nullable Double computingSeconds,
            @Nullable Double mpiSeconds,
            @Nullable Double longestRankSeconds,
            double jobSeconds,
            List<String> nodes,
            List<String> processors,
            String network) {}

    record Size(int ranks, List<Run> runs) {}

    /** The smallest size counts as wholly efficient. All sizes are timed in one way, the best that every run allows. */
    static Scaling of(String command, boolean weak, List<Size> sizes, List<Skipped> skipped) {
        List<Run> all = sizes.stream().flatMap(size -> size.runs().stream()).toList();
        String timedBy = all.stream().allMatch(run -> run.ownSeconds() != null)
                ? "program"
                : all.stream().allMatch(run -> run.longestRankSeconds() != null) ? "mpi" : "job";
        Function<Run, @Nullable Double> time = switch (timedBy) {
            case "program" -> Run::ownSeconds;
            case "mpi" -> Run::longestRankSeconds;
            default -> Run::jobSeconds;
        };
        List<Row> rows = new ArrayList<>();
        for (Size size : sizes) {
            List<Double> times = size.runs().stream()
                    .map(run -> Objects.requireNonNull(time.apply(run)))
                    .toList();
            double seconds = Objects.requireNonNull(median(size.runs(), time));
            double gain = rows.isEmpty() ? 1 : rows.get(0).seconds() / seconds;
            double speedup = gain * (weak ? size.ranks() : sizes.get(0).ranks());
            rows.add(new Row(
                    size.ranks(),
                    seconds,
                    times.stream().min(Double::compare).orElseThrow(),
                    times.stream().max(Double::compare).orElseThrow(),
                    times,
                    speedup,
                    speedup / size.ranks(),
                    median(size.runs(), Run::computingSeconds),
                    median(size.runs(), Run::mpiSeconds),
                    size.runs().stream()
                            .flatMap(run -> run.nodes().stream())
                            .distinct()
                            .sorted()
                            .toList(),
                    size.runs().stream()
                            .flatMap(run -> run.processors().stream())
                            .distinct()
                            .sorted()
                            .toList(),
                    String.join(
                            "; ",
                            size.runs().stream().map(Run::network).distinct().toList())));
        }
        return new Scaling(command, weak, timedBy, rows, skipped);
    }

    private static @Nullable Double median(List<Run> runs, Function<Run, @Nullable Double> figure) {
        List<Double> sorted = runs.stream()
                .flatMap(run -> Stream.ofNullable(figure.apply(run)))
                .sorted()
                .toList();
        return sorted.size() < runs.size()
                ? null
                : (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    /** What the seconds are. */
    public String method() {
        int runs = rows.get(0).runs().size();
        return (runs == 1 ? "One run each" : "Medians of " + runs + " runs") + ", "
                + switch (timedBy) {
                    case "program" -> "by the program's own `Time:` line";
                    case "mpi" -> "from MPI_Init to MPI_Finalize";
                    default -> "of the whole job, with its start";
                };
    }

    public String table() {
        Table table = new Table(
                "RANKS",
                "SECONDS",
                "RANGE",
                weak ? "SCALED SPEED-UP" : "SPEED-UP",
                "EFFICIENCY",
                "COMPUTING",
                "IN MPI",
                "NODES",
                "NETWORK");
        for (Row row : rows)
            table.row(
                    row.ranks(),
                    Figures.seconds(row.seconds()),
                    Figures.seconds(row.minSeconds()) + "-" + Figures.seconds(row.maxSeconds()),
                    String.format(Locale.ROOT, "%.2f", row.speedup()),
                    Figures.percent(row.efficiency()),
                    row.computingSeconds() == null ? "-" : Figures.seconds(row.computingSeconds()),
                    row.mpiSeconds() == null ? "-" : Figures.seconds(row.mpiSeconds()),
                    String.join(",", row.nodes()),
                    row.network());
        return table.text();
    }

    public String csv() {
        Csv csv = new Csv();
        csv.row(List.of(
                "ranks,seconds,min_seconds,max_seconds,speedup,efficiency,computing_seconds,mpi_seconds,nodes,processors,network"
                        .split(",")));
        for (Row row : rows)
            csv.row(List.of(
                    row.ranks(),
                    row.seconds(),
                    row.minSeconds(),
                    row.maxSeconds(),
                    row.speedup(),
                    row.efficiency(),
                    Objects.<Object>requireNonNullElse(row.computingSeconds(), ""),
                    Objects.<Object>requireNonNullElse(row.mpiSeconds(), ""),
                    String.join(" ", row.nodes()),
                    String.join(" + ", row.processors()),
                    row.network()));
        return csv.text();
    }
}
