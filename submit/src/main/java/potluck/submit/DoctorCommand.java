package potluck.submit;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import potluck.core.Table;
import potluck.core.Text;
import potluck.protocol.local.Bandwidth;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.Request;
import potluck.protocol.local.TerminalStyle;

@Command(
        name = "doctor",
        description = {
            "Find what would break or slow a job, and say how to mend it.",
            "With no pool it checks this machine, and the invite if one is given."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  potluck doctor --bandwidth", "  potluck doctor - < invite.txt"})
final class DoctorCommand extends Subcommand {
    private static final int MOST_OF_A_KIND = 8;
    private static final String INDENT = " ".repeat(25);

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Option(names = "--bandwidth", description = "Also measure the rate between machines, and find the slow ones.")
    boolean bandwidth;

    @Option(names = "--speed", description = "Also time a short computation on every node, and find the slow ones.")
    boolean speed;

    @Mixin
    InviteArgument invite;

    @Override
    public Integer call() throws IOException, InterruptedException {
        String text = invite.read(home, Map.of());
        if (bandwidth && !json && agent.isRunning()) tell("Measuring; each pair of machines takes about a second.");
        Request.Examine request = new Request.Examine(System.getenv().getOrDefault("PATH", ""), bandwidth, speed);
        String given = text.isBlank() && invite.words.isEmpty() ? null : text;
        DoctorReport pool = agent.isRunning() ? agent.call(request, DoctorReport.class) : null;
        DoctorReport report = pool != null && given == null
                ? pool
                : AgentClient.embedded().examine(home.environment(), request, pool, given);
        if (json) {
            printJson(report.findings());
        } else {
            System.out.print(render(report.findings(), OwnTerminal.ofStdout()));
            if (report.bandwidth() != null) print(report.bandwidth());
        }
        return report.findings().stream().anyMatch(finding -> finding.status().equals("error")) ? 1 : 0;
    }

    /** A large pool has many findings of one kind. Only errors are all shown. */
    static String render(List<Finding> findings, TerminalStyle style) {
        Function<Finding, List<String>> kind = finding -> List.of(finding.check(), finding.status());
        Map<List<String>, Long> totals = findings.stream().collect(Collectors.groupingBy(kind, Collectors.counting()));
        Map<List<String>, Integer> seen = new HashMap<>();
        StringBuilder text = new StringBuilder();
        for (Finding finding : findings) {
            int number = seen.merge(kind.apply(finding), 1, Integer::sum);
            if (number <= MOST_OF_A_KIND || finding.status().equals("error")) text.append(render(finding, style));
            else if (number == MOST_OF_A_KIND + 1)
                text.append(INDENT + "and " + (totals.getOrDefault(kind.apply(finding), 0L) - MOST_OF_A_KIND)
                        + " more like these; --json has all\n");
        }
        return text.toString();
    }

    static String render(Finding finding, TerminalStyle style) {
        String text = finding.problem() + (finding.remedy().isEmpty() ? "" : "\nremedy: " + finding.remedy());
        String label = "%-9s%-16s".formatted(finding.status(), finding.check());
        String marked = switch (finding.status()) {
            case "error" -> style.error(label);
            case "warning" -> style.warning(label);
            default -> label;
        };
        return text.lines()
                .map(line -> style.wrap(Text.printable(line), INDENT))
                .collect(Collectors.joining("\n" + INDENT, marked, "\n"));
    }

    private static void print(Bandwidth matrix) {
        System.out.println("\nMbit/s, from the machine on the left to the one above:");
        Table table =
                new Table(Stream.concat(Stream.of(""), matrix.nodes().stream()).toArray(String[]::new));
        for (int row = 0; row < matrix.nodes().size(); row++) {
            table.row(Stream.concat(
                            Stream.of(matrix.nodes().get(row)),
                            matrix.megabits().get(row).stream()
                                    .map(rate -> rate == 0 ? "-" : Long.toString(Math.round(rate))))
                    .toArray());
        }
        System.out.print(table.text());
    }
}
