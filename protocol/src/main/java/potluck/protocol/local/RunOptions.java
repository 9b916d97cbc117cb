package potluck.protocol.local;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;
import potluck.core.Quantities;
import potluck.core.Signals;
import potluck.core.Text;
import potluck.core.reservation.Limits;
import potluck.protocol.spec.CheckpointSignal;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.JobSpec.Network;
import potluck.protocol.spec.JobSpec.Ranks;
import potluck.protocol.spec.ProgramPart;

/**
 * The arguments of {@code potluck run}. The agent parses them, so that the command need not load a parser;
 * the command does so only to explain their usage. The dialects turn them into a {@link JobSpec} at once.
 */
@Command(
        name = "run",
        sortOptions = false,
        customSynopsis = "potluck run [OPTIONS] [--] PROGRAM [ARG...]",
        description = {
            "Run a program on the pool. mpi_submit is the same command.",
            "Options end at PROGRAM. A bare name is looked up here, then in PATH.",
            "A colon and -n begin another program of the same job."
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  potluck run -n 8 ./hello",
            "  potluck run -n 8 pi.c",
            "  potluck run --each-node --label hostname",
            "  potluck run -n 1 ./master : -n 7 ./worker",
            "  potluck run --array 1-100 --output sweep-%%a.txt ./sweep",
            "  potluck run -n 4:16 --time 10m --input data ./simulate data/start.txt"
        })
public final class RunOptions {
    public static final int MAX_RANKS = 1_000_000;
    private static final int MAX_RETRIES = 100;
    private static final Pattern LAUNCHER =
            Pattern.compile("(.*/)?((mpirun|mpiexec)(\\.(openmpi|mpich|hydra))?|orterun|prterun|oshrun|shmemrun)");

    /**
     * What the words mean beyond themselves.
     *
     * @param isScript the command runs once, and starts steps
     * @param ranks how many there are without {@code -n}, or 0 if that is needed
     * @param nodes over how many {@code --ranks-per-node} alone spreads, or 0 if it needs {@code -n}
     */
    public record Use(boolean isScript, int ranks, int nodes) {
        public static final Use JOB = new Use(false, 0, 0);
        public static final Use SCRIPT = new Use(true, 1, 1);
    }

    @Option(
            names = {"-n", "-np", "--np"},
            paramLabel = "N",
            converter = RanksConverter.class,
            description = "Ranks, this node's included. MIN:MAX starts with as many as are free.")
    public @Nullable Ranks ranks;

    @Option(names = "--each-node", description = "One rank on every ready node; needs no -n.")
    public boolean eachNode;

    @Option(
            names = "--ranks-per-node",
            paramLabel = "N",
            converter = CountConverter.class,
            description = "At most this many ranks on a node.")
    public int ranksPerNode;

    @Option(
            names = "--cpus-per-rank",
            paramLabel = "N",
            converter = CountConverter.class,
            description = "Slots for each rank. Sets OMP_NUM_THREADS unless you did.")
    public @Nullable Integer cpusPerRank;

    @Option(names = "--on", split = ",", paramLabel = "NAME", description = "Use only these nodes.")
    public List<String> on = new ArrayList<>();

    @Option(names = "--exclude", split = ",", paramLabel = "NAME", description = "Do not use these nodes.")
    public List<String> exclude = new ArrayList<>();

    @Option(names = "--tag", paramLabel = "TAG", description = "Use only nodes with this tag; repeatable.")
    public List<String> tags = new ArrayList<>();

    @Option(
            names = "--anywhere",
            description = "Do not wait for a slot on this machine. Rank 0 may then run on another node.")
    public boolean anywhere;

    @Option(
            names = "--wait",
            paramLabel = "DURATION",
            converter = DurationConverter.class,
            description = "Give up waiting for slots after 90s, 5m, 1h30m... (default: never).")
    public @Nullable Duration wait;

    @Option(
            names = "--time",
            paramLabel = "DURATION",
            converter = DurationConverter.class,
            description = "End the job after this long.")
    public @Nullable Duration time;

    @Option(
            names = "--checkpoint-signal",
            paramLabel = "SIGNAL[@DURATION]",
            converter = SignalConverter.class,
            description =
                    "Send ranks this signal 60s, or DURATION, before their time runs out. With B: in front, send it to the script.")
    public @Nullable CheckpointSignal checkpointSignal;

    @Option(names = "--retries", paramLabel = "N", description = "Run again, up to N times, when a node is lost.")
    public int retries;

    @Option(
            names = "--input",
            paramLabel = "PATH",
            description = "Ranks on other nodes may read this file or directory; repeatable.")
    public List<String> inputs = new ArrayList<>();

    @Option(names = "--writable", paramLabel = "PATH", description = "They may read and change this one; repeatable.")
    public List<String> writable = new ArrayList<>();

    @Option(
            names = "--live",
            negatable = true,
            description = "Other nodes may read and change all of this directory, as on a shared disk.")
    public @Nullable Boolean live;

    @Option(
            names = "--copy",
            negatable = true,
            description = "Other nodes work in copies, whose changes come back at the end.")
    public @Nullable Boolean copy;

    @Option(
            names = "--shared-dir",
            description = "All ranks work in one new directory, with copies of what the command names.")
    public boolean sharedDir;

    @Option(
            names = "--software",
            paramLabel = "PATH",
            description = "Also show ranks this tree, read-only, at the same path; repeatable.")
    public List<String> software = new ArrayList<>();

    @Option(
            names = "--no-software",
            description = "Ranks on other nodes use those nodes' own interpreters and programs.")
    public boolean noSoftware;

    @Option(
            names = "--image",
            paramLabel = "NAME|PATH",
            description = "Take all software from an offer, a directory, an OCI or Docker archive, or a SIF file.")
    public @Nullable String image;

    @Option(names = "--sandbox", description = "Confine the ranks on this machine too.")
    public boolean sandbox;

    /** For {@code grade}. */
    @Option(names = "--sealed", hidden = true)
    public boolean sealed;

    @Option(
            names = "--network",
            paramLabel = "auto|direct|overlay",
            description =
                    "How ranks reach each other. The overlay passes NAT and firewalls, and encrypts; auto uses it when it must.")
    public Network network = Network.AUTO;

    @Option(names = "--env", paramLabel = "NAME[=VALUE]", description = "Pass a variable to every rank; repeatable.")
    public List<String> environment = new ArrayList<>();

    @Option(names = "--all-env", description = "Pass every variable that is neither secret nor about this machine.")
    public boolean allEnvironment;

    @Option(names = "--first-env", hidden = true)
    private List<String> firstEnvironment = new ArrayList<>();

    @Option(
            names = "--mpi",
            paramLabel = "PREFIX",
            description = "The MPI installation to use (default: the one PROGRAM is linked to).")
    public @Nullable String mpi;

    @Option(
            names = "--build",
            paramLabel = "COMMAND",
            description = "Run this here first, as in --build make. A PROGRAM such as pi.c needs none.")
    public @Nullable String build;

    @Option(names = "--mpiexec-arg", paramLabel = "ARG", description = "Pass one argument to mpiexec; repeatable.")
    public List<String> launcherArguments = new ArrayList<>();

    @Option(names = "--condor", description = "Borrow the slots that the pool lacks from HTCondor; needs no pool.")
    public boolean condor;

    @Option(names = "--slurm", description = "The same, from Slurm.")
    public boolean slurm;

    @Mixin
    public BatchOptions batch = new BatchOptions();

    @Mixin
    public ResourceOptions resources = new ResourceOptions();

    @Mixin
    public StartOptions start = new StartOptions();

    @Mixin
    public StepOptions step = new StepOptions();

    @Mixin
    public OutageOptions outages = new OutageOptions();

    @Mixin
    public OutputOptions streams = new OutputOptions();

    @Mixin
    public WatchOptions watching = new WatchOptions();

    @Option(names = "--label", description = "Prefix each output line with its rank.")
    public boolean label;

    @Option(names = "--pty", description = "Give rank 0 a terminal, as a shell or a debugger needs.")
    public boolean pty;

    @Option(
            names = "--forward",
            paramLabel = "PORT",
            converter = PortConverter.class,
            description = "Make that port of rank 0 reachable on this machine, as localhost; repeatable.")
    public List<Integer> forwards = new ArrayList<>();

    @Option(names = "--slurm-label", hidden = true)
    public boolean slurmLabel;

    @Option(names = "--detach", description = "Print the job's id and return.")
    public boolean detach;

    @Option(
            names = "--hand-to",
            paramLabel = "NODE|any",
            description = "Detach, and have that node look after the job, so that this machine may go off.")
    public @Nullable String handTo;

    @Option(names = "--dry-run", description = "Show the placement, hostfile, files and launcher command; run nothing.")
    public boolean dryRun;

    @Option(
            names = {"-q", "--quiet"},
            description = "Print no progress.")
    public boolean quiet;

    @Option(
            names = {"-v", "--verbose"},
            description = "Say what is chosen and how long each phase takes.")
    public boolean verbose;

    @Option(names = "--no-stdin", description = "Leave stdin unread; rank 0 gets an empty one.")
    public boolean noStdin;

    @Option(
            names = {"-h", "--help"},
            order = 1000,
            usageHelp = true,
            description = "Show this help.")
    public boolean help;

    @Parameters(paramLabel = "PROGRAM", hidden = true)
    public List<String> command = new ArrayList<>();

    /** The programs of a job that has several. The first is {@link #command}, and {@link #ranks} counts the ranks of all. */
    public List<ProgramPart> parts = List.of();

    /** Whether the words said how many ranks there are, in all or on each node. */
    public boolean statesRanks;

    /** A parser for one use, which fills in {@code options}. */
    public static CommandLine parser(Object options) {
        return new CommandLine(options)
                .setStopAtPositional(true)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setPosixClusteredShortOptionsAllowed(true)
                .setAllowOptionsAsOptionParameters(true)
                .setOverwrittenOptionsAllowed(true);
    }

    /** Throws {@link ParameterException} for wrong usage. */
    public static RunOptions parse(List<String> arguments) {
        return parse(arguments, Use.JOB);
    }

    public static RunOptions parse(List<String> arguments, Use use) {
        RunOptions options = new RunOptions();
        CommandLine parser = parser(options);
        parser.parseArgs(arguments.toArray(String[]::new));
        if (options.help) return options;
        int before = arguments.size() - options.command.size() - 1;
        boolean literal =
                use.isScript() || (before >= 0 && arguments.get(before).equals("--"));
        String conflict = literal ? null : options.findParts();
        options.statesRanks = options.ranks != null || options.ranksPerNode > 0;
        if (options.ranks == null && !options.eachNode) options.ranks = options.usualRanks(use);
        options.anywhere |= options.start.array != null && !use.isScript();
        if (conflict == null) conflict = options.conflict(use);
        if (conflict == null) conflict = options.conflictOfSize();
        if (conflict != null) throw new ParameterException(parser, conflict);
        return options;
    }

    /** Gives what is wrong with them. */
    private @Nullable String findParts() {
        List<ProgramPart> later = LaterPrograms.in(command);
        if (later.isEmpty()) {
            environment.addAll(firstEnvironment);
            return null;
        }
        if (ranks == null || ranks.min() != ranks.max()) return "with several programs, each needs a plain -n N";
        command = command.subList(0, LaterPrograms.end(command));
        parts = Stream.concat(Stream.of(new ProgramPart(ranks.min(), command, firstEnvironment)), later.stream())
                .toList();
        ranks = exactly(parts.stream().mapToLong(ProgramPart::ranks).sum());
        return null;
    }

    private @Nullable Ranks usualRanks(Use use) {
        long count = resources.nodes > 0
                ? (long) resources.nodes * Math.max(1, ranksPerNode)
                : (long) use.nodes() * ranksPerNode;
        if (count == 0) count = start.array != null ? 1 : use.ranks();
        return count == 0 ? null : exactly(count);
    }

    private static Ranks exactly(long count) {
        int ranks = (int) Math.min(count, MAX_RANKS + 1L);
        return new Ranks(ranks, ranks);
    }

    private @Nullable String conflictOfSize() {
        int nodes = resources.nodes;
        if (ranks != null && (long) ranks.max() * slotsPerRank() > MAX_RANKS)
            return "a job can have at most " + MAX_RANKS + " slots";
        if (nodes == 0) return null;
        if (ranks == null || ranks.min() != ranks.max()) return "--nodes needs a plain -n N, or none";
        if (ranks.min() < nodes) return Text.count(ranks.min(), "rank") + " cannot be spread over " + nodes + " nodes";
        if (ranksPerNode > 0 && (long) ranksPerNode * nodes < ranks.min())
            return ranks.min() + " ranks do not fit on " + Text.count(nodes, "node") + " with " + ranksPerNode
                    + " on each";
        return null;
    }

    private @Nullable String conflict(Use use) {
        if (command.isEmpty() || command.get(0).isEmpty()) return "there is no PROGRAM to run";
        if (ranks == null && !eachNode)
            return "say how many ranks with -n N, or use --each-node"
                    + (command.contains("-n") || command.contains("-np") ? "; options go before PROGRAM" : "");
        if (!use.isScript() && LAUNCHER.matcher(command.get(0)).matches() && !command.contains("--version"))
            return "potluck starts the launcher itself, so leave out " + command.get(0) + " and its options";
        if (eachNode && ranks != null) return "--each-node sets the number of ranks, so it cannot go with -n";
        if (eachNode && ranksPerNode > 1)
            return "--each-node is one rank a node, so it cannot go with --ranks-per-node";
        if (isLive() && sharedDir) return "choose one of --live and --shared-dir";
        if (Boolean.TRUE.equals(copy) && (isLive() || sharedDir)) return "--copy cannot go with --live or --shared-dir";
        if (Boolean.TRUE.equals(copy) && !writable.isEmpty())
            return "with --copy, only the current directory comes back, so it cannot go with --writable";
        if (noSoftware && !software.isEmpty()) return "--software and --no-software contradict each other";
        if (noSoftware && (sandbox || image != null)) return "--no-software cannot go with --sandbox or --image";
        if (watching.asksForReport() && watching.isOff())
            return (watching.profile ? "--profile" : watching.check ? "--check" : "--trace")
                    + " needs the observer, so it cannot go with --no-observe";
        if (pty
                && (use.isScript()
                        || detaches()
                        || label
                        || noStdin
                        || retries > 0
                        || savesAndMoves()
                        || start.array != null
                        || streams.output != null
                        || step.input != null))
            return "--pty joins rank 0 to this terminal once, so it cannot go with a script, --detach, --array, --retries, --checkpoint-signal, --label, --no-stdin or a file for its input or output";
        if (quiet && verbose) return "--quiet and --verbose contradict each other";
        if (detaches() && dryRun) return "--dry-run starts no job, so it cannot go with --detach or --hand-to";
        if (handTo != null && recruits())
            return "only this machine can reach its batch system, so --hand-to cannot go with --condor or --slurm; first run `potluck recruit`";
        if (!forwards.isEmpty() && (handTo != null || start.array != null))
            return "--forward needs one rank 0 and this machine, so it cannot go with --array or --hand-to";
        if (condor && slurm) return "choose one of --condor and --slurm";
        if (!recruits() && !batch.isEmpty()) return "--batch-option and --node-option need --condor or --slurm";
        if (recruits() && (eachNode || !on.isEmpty()))
            return "the batch system chooses the nodes, so --each-node and --on cannot go with it";
        if (recruits() && (resources.nodes > 0 || start.array != null))
            return "--nodes and --array cannot go with --condor or --slurm; first run `potluck recruit`";
        if (start.array != null && (eachNode || sharedDir)) return "--array cannot go with --each-node or --shared-dir";
        if (start.singleton && streams.name == null && !use.isScript()) return "--singleton needs --name";
        if (Stream.of(streams.name, streams.output, streams.error, watching.trace)
                .anyMatch(""::equals)) return "--name, --output, --error and --trace cannot be empty";
        if (retries < 0 || retries > MAX_RETRIES) return "--retries takes a number from 0 to " + MAX_RETRIES;
        if (outages.patienceMillis() > Limits.MAX_PATIENCE_MILLIS) return "--patience can be at most 1h";
        if (savesAndMoves()
                && time != null
                && Objects.requireNonNull(checkpointSignal).before().compareTo(time) >= 0)
            return "the job would be told to save itself as soon as it starts; give --checkpoint-signal a @DURATION shorter than --time";
        if (time != null && time.isZero()) return "--time must be longer than 0s";
        for (String variable : Stream.concat(
                        environment.stream(), parts.stream().flatMap(part -> part.environment().stream()))
                .toList()) {
            if (!variable.matches("(?s)[A-Za-z_][A-Za-z0-9_]*(=.*)?"))
                return "--env takes NAME or NAME=VALUE, not '" + variable + "'";
        }
        return null;
    }

    /** Whether it runs again after it has been sent its {@code --checkpoint-signal}. */
    public boolean savesAndMoves() {
        return checkpointSignal != null && !outages.onlyWarn;
    }

    public boolean detaches() {
        return detach || handTo != null;
    }

    public boolean isLive() {
        return Boolean.TRUE.equals(live);
    }

    public boolean recruits() {
        return condor || slurm;
    }

    public int slotsPerRank() {
        return cpusPerRank == null ? 1 : cpusPerRank;
    }

    /** A whole number of at least 1. */
    public static final class CountConverter implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            int count = text.matches("\\d{1,7}") ? Integer.parseInt(text) : 0;
            if (count < 1 || count > MAX_RANKS) {
                throw new TypeConversionException("'" + text + "' is not a whole number from 1 to " + MAX_RANKS);
            }
            return count;
        }
    }

    static final class RanksConverter implements ITypeConverter<Ranks> {
        @Override
        public Ranks convert(String text) {
            String[] ends = text.split(":", 2);
            int min = new CountConverter().convert(ends[0]);
            int max = new CountConverter().convert(ends[ends.length - 1]);
            if (min > max) throw new TypeConversionException("in '" + text + "', MIN is above MAX");
            return new Ranks(min, max);
        }
    }

    static final class SignalConverter implements ITypeConverter<CheckpointSignal> {
        private static final Duration USUALLY_BEFORE = Duration.ofSeconds(60);

        @Override
        public CheckpointSignal convert(String text) {
            String[] parts = text.replaceFirst("^B:", "").split("@", 2);
            return new CheckpointSignal(
                    converted(parts[0], Signals::parse),
                    parts.length == 1 ? USUALLY_BEFORE : converted(parts[1], Quantities::duration),
                    text.startsWith("B:"));
        }
    }

    /** A duration with a unit. */
    public static final class DurationConverter implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return converted(text, Quantities::duration);
        }
    }

    static <T> T converted(String text, Function<String, T> parse) {
        try {
            return parse.apply(text);
        } catch (IllegalArgumentException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }

    static final class PortConverter implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            if (!text.matches("\\d{4,5}") || Integer.parseInt(text) < 1024 || Integer.parseInt(text) > 65535)
                throw new CommandLine.TypeConversionException("'" + text + "' is not a port from 1024 to 65535");
            return Integer.parseInt(text);
        }
    }
}
