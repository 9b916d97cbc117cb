package potluck.submit;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Table;
import potluck.core.Text;
import potluck.core.ranks.RankLists;
import potluck.protocol.local.RankSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.StepView;

@Command(
        name = "ranks",
        description = "Show what each rank of a running job of yours is doing.",
        footerHeading = "%nExample:%n",
        footer = "  potluck ranks 3fa8 --stacks")
final class RanksCommand extends JobCommands.OnOneJob {
    private static final int MAX_NODES_NAMED = 3;

    @Option(names = "--stacks", description = "Also show the calls that led there. The job goes on.")
    boolean stacks;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public Integer call() {
        List<StepView> steps = List.of(agent.call(new Request.ListRanks(job, stacks), StepView[].class));
        if (json)
            return printJson(
                    steps.stream().flatMap(step -> step.ranks().stream()).toList());
        if (steps.isEmpty()) tell("The job has its slots, and no rank is running now.");
        for (StepView step : steps) {
            if (steps.size() > 1)
                System.out.println(Text.printable(
                        (step.task() == null ? "Step " + step.step() : "Task " + step.task()) + ": " + step.command()));
            printGroups(step.ranks());
            if (stacks) printStacks(step.ranks());
            if (step.deadlock() != null) System.out.print("\n" + step.deadlock().render());
            if (steps.size() > 1) System.out.println();
        }
        steps.stream()
                .flatMap(step -> step.notices().stream())
                .distinct()
                .forEach(notice -> tell("potluck: " + notice));
        return 0;
    }

    private static void printGroups(List<RankSummary> ranks) {
        Table table = new Table("RANKS", "NODES", "DOING", "PEER", "FOR");
        groups(ranks, RanksCommand::doing).forEach((doing, group) -> {
            List<String> nodes =
                    group.stream().map(RankSummary::node).distinct().toList();
            List<Integer> peers = group.stream()
                    .flatMap(rank -> Stream.ofNullable(rank.peer()))
                    .distinct()
                    .toList();
            double seconds =
                    group.stream().mapToDouble(RankSummary::seconds).max().orElse(0);
            table.row(
                    numbers(group),
                    nodes.size() > MAX_NODES_NAMED ? nodes.size() + " nodes" : String.join(",", nodes),
                    doing,
                    peers.isEmpty() ? "-" : RankLists.format(peers),
                    group.get(0).call() == null ? "-" : Table.span(0, Math.round(seconds * 1000)));
        });
        System.out.print(table.text());
    }

    private static String doing(RankSummary rank) {
        if (rank.call() != null) return rank.call() + (rank.where() == null ? "" : " at " + rank.where());
        return rank.state() + (rank.after() == null ? "" : ", after " + rank.after());
    }

    private static void printStacks(List<RankSummary> ranks) {
        System.out.println();
        printCallers(ranks, 0);
        List<RankSummary> without = ranks.stream()
                .filter(rank -> stackOf(rank).isEmpty() && !rank.state().equals("exited"))
                .toList();
        if (!without.isEmpty()) System.out.println("[" + numbers(without) + "] no stack: asleep, or not observed");
    }

    /** Ranks that came the same way share their lines. */
    private static void printCallers(List<RankSummary> ranks, int depth) {
        List<RankSummary> deeper =
                ranks.stream().filter(rank -> stackOf(rank).size() > depth).toList();
        groups(deeper, rank -> stackOf(rank).get(depth)).forEach((call, group) -> {
            System.out.println("  ".repeat(depth) + "[" + numbers(group) + "] " + Text.printable(call));
            printCallers(group, depth + 1);
        });
    }

    private static List<String> stackOf(RankSummary rank) {
        return Objects.requireNonNullElse(rank.stack(), List.of());
    }

    private static Map<String, List<RankSummary>> groups(List<RankSummary> ranks, Function<RankSummary, String> key) {
        return ranks.stream().collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }

    private static String numbers(List<RankSummary> ranks) {
        return RankLists.format(ranks.stream().map(RankSummary::rank).toList());
    }
}
