package potluck.submit;

import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.core.Quantities;
import potluck.core.Table;
import potluck.platform.Causes;
import potluck.protocol.local.PolicySummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.RunOptions;

/** The commands of whoever created the pool, and of its staff. */
final class OwnerCommands {
    private static final String NONE = "none";

    private OwnerCommands() {}

    @Command(
            name = "policy",
            sortOptions = false,
            description = {
                "Show the pool's limits, or as its owner or staff change them.",
                "The value `none` lifts a limit."
            },
            footerHeading = "%nExample:%n",
            footer = "  potluck policy --max-ranks 16 --max-slots 16 --max-time 10m")
    static final class Policy extends Subcommand {
        @Option(names = "--max-ranks", paramLabel = "N", description = "The most ranks for one job.")
        @Nullable
        String maxRanks;

        @Option(names = "--max-slots", paramLabel = "N", description = "The most slots for one submitter at a time.")
        @Nullable
        String maxSlots;

        @Option(names = "--max-gpus", paramLabel = "N", description = "The most GPUs for one job.")
        @Nullable
        String maxGpus;

        @Option(names = "--max-time", paramLabel = "DURATION", description = "The longest that a job may run.")
        @Nullable
        String maxTime;

        @Option(
                names = "--max-patience",
                paramLabel = "DURATION",
                description = "The longest that a job keeps slots while a node is out of reach.")
        @Nullable
        String maxPatience;

        @Option(names = "--closed", description = "Take no new jobs but the staff's. Those that wait or run go on.")
        boolean closed;

        @Option(names = "--open", description = "Take everybody's jobs again.")
        boolean open;

        @Option(names = "--json", description = "Print JSON.")
        boolean json;

        @Override
        public Integer call() {
            if (closed && open)
                throw Failure.usage(
                                "wrong usage of `potluck policy`",
                                "--closed and --open contradict each other",
                                "give one of them")
                        .exception();
            RunOptions.CountConverter count = new RunOptions.CountConverter();
            PolicySummary policy = agent.call(
                    new Request.SetPolicy(
                            limit("--max-ranks", maxRanks, 0, count::convert),
                            limit("--max-slots", maxSlots, 0, count::convert),
                            limit("--max-time", maxTime, 0L, Policy::millis),
                            limit("--max-patience", maxPatience, 0L, Policy::millis),
                            (closed || open) ? closed : null,
                            limit("--max-gpus", maxGpus, 0, count::convert)),
                    PolicySummary.class);
            if (json) return printJson(policy);
            Table table = new Table("LIMIT", "VALUE");
            table.row("max-ranks", policy.maxRanks() == 0 ? NONE : policy.maxRanks());
            table.row("max-slots", policy.maxSlots() == 0 ? NONE : policy.maxSlots());
            table.row(
                    "max-time",
                    policy.maxTimeSeconds() == 0
                            ? NONE
                            : Quantities.format(Duration.ofSeconds(policy.maxTimeSeconds())));
            table.row(
                    "max-patience",
                    policy.maxPatienceSeconds() == 0
                            ? NONE
                            : Quantities.format(Duration.ofSeconds(policy.maxPatienceSeconds())));
            table.row("max-gpus", policy.maxGpus() == 0 ? NONE : policy.maxGpus());
            table.row("closed", policy.closed() ? "yes" : "no");
            table.row("evicted", policy.evicted().isEmpty() ? NONE : String.join(", ", policy.evicted()));
            System.out.print(table.text());
            return 0;
        }

        private static long millis(String text) {
            Duration duration = Quantities.duration(text);
            if (duration.toSeconds() < 1 || duration.toDays() > 365)
                throw new IllegalArgumentException("'" + text + "' is not between 1s and 365d");
            return duration.toMillis();
        }

        private static <T> @Nullable T limit(String option, @Nullable String text, T none, Function<String, T> parse) {
            try {
                return text == null ? null : text.equals(NONE) || text.equals("0") ? none : parse.apply(text);
            } catch (IllegalArgumentException | CommandLine.TypeConversionException e) {
                throw Failure.usage(
                                "bad value for " + option,
                                Causes.of(e),
                                "give such a value, or `none` to lift the limit")
                        .exception();
            }
        }
    }

    @Command(
            name = "evict",
            description = "Put a node out of the pool for good, and retire its invite.",
            footerHeading = "%nExample:%n",
            footer = "  potluck evict birch")
    static final class Evict extends Subcommand {
        @Parameters(paramLabel = "NODE", description = "Its name or id.")
        String node = "";

        @Override
        public Integer call() {
            tell("Evicted " + agent.call(new Request.Evict(node), String.class)
                    + ". Its invite no longer works; `potluck invite` prints one that does. The other members stay.");
            return 0;
        }
    }
}
