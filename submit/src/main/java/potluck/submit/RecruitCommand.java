package potluck.submit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.core.Quantities;
import potluck.core.Table;
import potluck.core.Text;
import potluck.platform.time.Clock;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.local.BatchOptions;
import potluck.protocol.local.Recruit;
import potluck.protocol.local.RecruitOrder;
import potluck.protocol.local.Request;
import potluck.protocol.local.RunOptions;
import potluck.protocol.local.Status;
import potluck.protocol.local.Tenure;

@Command(
        name = "recruit",
        sortOptions = false,
        customSynopsis = {
            "potluck recruit --condor N | --slurm N [OPTIONS]",
            "       potluck recruit --list [--json]",
            "       potluck recruit --dismiss [RECRUIT...]"
        },
        description = {
            "Borrow nodes from HTCondor or Slurm, on the owner's node.",
            "Each is an ordinary batch job that carries potluck and Java. Members' jobs run there as you, with no sandbox."
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  potluck recruit --condor 8 --batch-option 'request_memory = 4G'",
            "  potluck recruit --slurm 2 --slots 16 --lifetime 2h --batch-option=-pshort",
            "  potluck recruit --dismiss"
        })
final class RecruitCommand extends Subcommand {
    private static final Duration DEFAULT_IDLE = Duration.ofMinutes(10);
    private static final Duration DEFAULT_WAIT = Duration.ofMinutes(2);
    private static final Duration GLANCE = Duration.ofMillis(400);

    @Option(
            names = "--condor",
            order = 1,
            paramLabel = "N",
            converter = RunOptions.CountConverter.class,
            description = "Submit N vanilla jobs to HTCondor.")
    int condor;

    @Option(
            names = "--slurm",
            order = 2,
            paramLabel = "N",
            converter = RunOptions.CountConverter.class,
            description = "Submit N jobs to Slurm.")
    int slurm;

    @Option(
            names = "--slots",
            order = 3,
            paramLabel = "N",
            converter = RunOptions.CountConverter.class,
            description = "The cores that each asks for (default: 1).")
    int slots;

    @Option(
            names = "--idle",
            order = 4,
            paramLabel = "DURATION",
            converter = RunOptions.DurationConverter.class,
            description = "Each leaves after this long without a job (default: 10m; 0 for never).")
    @Nullable
    Duration idle;

    @Option(
            names = "--lifetime",
            order = 5,
            paramLabel = "DURATION",
            converter = RunOptions.DurationConverter.class,
            description = "Each leaves this long after joining, even under a job (default: the batch system's limit).")
    @Nullable
    Duration lifetime;

    @Option(
            names = "--wait",
            order = 6,
            paramLabel = "DURATION",
            converter = RunOptions.DurationConverter.class,
            description = "Fail if they have not all joined by then; 0 returns at once (default: watch them for 2m).")
    @Nullable
    Duration wait;

    @Mixin
    BatchOptions batch;

    @Option(names = "--list", order = 600, description = "Show the recruits, and why any is not in the pool.")
    boolean list;

    @Option(names = "--json", order = 601, description = "With --list: print JSON.")
    boolean json;

    @Option(names = "--dismiss", order = 602, description = "Remove the batch jobs of all recruits, or of those named.")
    boolean dismiss;

    @Parameters(
            paramLabel = "RECRUIT",
            description = "A name or batch id from --list, or the id of a whole submission.")
    List<String> named = new ArrayList<>();

    @Override
    public Integer call() {
        String conflict = conflict();
        if (conflict != null)
            throw Failure.usage("wrong usage of `potluck recruit`", conflict, "see `potluck recruit --help`")
                    .exception();
        if (list) return list();
        if (!dismiss) return enlist();
        long count = agent.call(new Request.Dismiss(named), Long.class);
        tell(count == 0 ? "No recruit was in a queue." : "Dismissed " + Text.count(count, "recruit") + ".");
        return 0;
    }

    private @Nullable String conflict() {
        if (Stream.of(condor > 0, slurm > 0, list, dismiss)
                        .filter(given -> given)
                        .count()
                != 1) return "it takes one of --condor N, --slurm N, --list and --dismiss";
        if (json && !list) return "--json goes with --list";
        if (!named.isEmpty() && !dismiss) return "only --dismiss takes names, and '" + named.get(0) + "' is no option";
        if ((list || dismiss) && (slots > 0 || idle != null || lifetime != null || wait != null || !batch.isEmpty()))
            return "--list and --dismiss take none of the options that shape new recruits";
        if (Stream.of(idle, lifetime, wait).anyMatch(given -> given != null && given.toDays() > 365))
            return "the longest duration is 365d";
        if (condor + slurm > RecruitOrder.MAX_COUNT) return "the most recruits at a time is " + RecruitOrder.MAX_COUNT;
        return slots > Quantities.MAX_SLOTS ? "a node has at most " + Quantities.MAX_SLOTS + " slots" : null;
    }

    private int list() {
        Recruit[] recruits = agent.call(new Request.ListRecruits(true), Recruit[].class);
        if (json) return printJson(recruits);
        if (recruits.length == 0) {
            tell("No recruits.");
            return 0;
        }
        Table table = new Table("NAME", "BATCH ID", "STATE", "MACHINE", "REASON");
        for (Recruit recruit : recruits)
            table.row(recruit.name(), recruit.batchId(), recruit.state(), recruit.machine(), recruit.reason());
        System.out.print(table.text());
        return 0;
    }

    private int enlist() {
        RecruitOrder order = new RecruitOrder(
                condor > 0 ? RecruitOrder.CONDOR : RecruitOrder.SLURM,
                condor + slurm,
                Math.max(1, slots),
                new Tenure(
                        Objects.requireNonNullElse(idle, DEFAULT_IDLE).toMillis(),
                        Objects.requireNonNullElse(lifetime, Duration.ZERO).toMillis(),
                        false,
                        0),
                batch.batch,
                batch.node,
                AllocationVariables.withoutSlurm(System.getenv()));
        List<String> names = Stream.of(agent.call(new Request.Enlist(order), Recruit[].class))
                .map(Recruit::name)
                .toList();
        tell("Submitted " + names.get(0) + (names.size() > 1 ? " to " + names.get(names.size() - 1) : "") + ".");
        if (Duration.ZERO.equals(wait)) return 0;
        List<Recruit> recruits = watch(names);
        Optional<Failure> failure = Recruit.failureAmong(recruits);
        if (failure.isPresent()) throw failure.get().exception();
        if (recruits.size() < names.size() || recruits.stream().anyMatch(Recruit::wasDismissed))
            throw Failure.cannot("not all the recruits are there", "some were dismissed meanwhile", "recruit again")
                    .exception();
        if (recruits.stream().noneMatch(Recruit::isComing)) {
            tell(StartingCommand.poolSize(agent.call(new Request.GetStatus(), Status.class)));
            return 0;
        }
        String advice = "they stay queued; follow them with `potluck recruit --list`, or remove them with --dismiss";
        if (wait != null)
            throw Failure.tryAgain(
                            "not all recruits joined within " + Quantities.format(wait),
                            Recruit.tally(recruits),
                            advice)
                    .exception();
        tell("Not all have joined yet: " + advice + ".");
        return 0;
    }

    /** Says how they fare, until none is still to come or the time is up. */
    private List<Recruit> watch(List<String> names) {
        long deadline = Clock.machine().nanos()
                + Objects.requireNonNullElse(wait, DEFAULT_WAIT).toNanos();
        for (String shown = ""; ; LockSupport.parkNanos(GLANCE.toNanos())) {
            List<Recruit> recruits = Stream.of(agent.call(new Request.ListRecruits(false), Recruit[].class))
                    .filter(recruit -> names.contains(recruit.name()))
                    .toList();
            String tally = Recruit.tally(recruits);
            if (!tally.equals(shown)) tell("  " + tally);
            shown = tally;
            if (recruits.stream().noneMatch(Recruit::isComing)
                    || Clock.machine().nanos() - deadline > 0) return recruits;
        }
    }
}
