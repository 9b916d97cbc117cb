package potluck.submit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.platform.Json;
import potluck.protocol.local.LikeNodes;
import potluck.protocol.local.Profile;
import potluck.protocol.local.Request;
import potluck.protocol.local.RunOptions;
import potluck.submit.course.CapturedRuns;
import potluck.submit.course.Scaling;
import potluck.submit.course.ScalingPlot;
import potluck.submit.course.ScalingStudy;

@Command(
        name = "scale",
        sortOptions = false,
        customSynopsis = "potluck scale -n LIST [OPTIONS] [--] PROGRAM [ARG...]",
        description = {
            "Time a program at several numbers of ranks, and make a table and a plot.",
            "In an argument, {n} is the number of ranks, and {n*1000} a thousand times that."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  potluck scale -n 1,2,4,8 pi.c 2000000000", "  potluck scale -n 1,2,4,8 --weak pi.c '{n*500000000}'"
        })
final class ScaleCommand extends Subcommand {
    private static final int MOST_REPEATS = 100;
    private static final List<String> OF_RUN = List.of(
            "--ranks-per-node",
            "--cpus-per-rank",
            "--on",
            "--exclude",
            "--tag",
            "--wait",
            "--time",
            "--input",
            "--writable",
            "--live",
            "--software",
            "--image",
            "--network",
            "--env",
            "--mpi");

    @Spec
    @SuppressWarnings("NullAway.Init")
    CommandSpec spec;

    @Option(
            names = "-n",
            required = true,
            split = ",",
            paramLabel = "N",
            converter = RunOptions.CountConverter.class,
            description = "The numbers of ranks, such as 1,2,4,8.")
    List<Integer> sizes = new ArrayList<>();

    @Option(names = "--weak", description = "The work grows with the ranks, so the ideal time stays the same.")
    boolean weak;

    @Option(
            names = "--repeat",
            paramLabel = "N",
            converter = RunOptions.CountConverter.class,
            description = "Runs of each size (default: 3).")
    int repeats = 3;

    @Option(
            names = "--output",
            paramLabel = "NAME",
            description = "Write NAME.csv, NAME.json and NAME.svg (default: scale).")
    String output = "scale";

    @Option(names = "--json", description = "Print JSON in place of the table.")
    boolean json;

    @Parameters(paramLabel = "PROGRAM", arity = "1..*", hidden = true)
    List<String> command = new ArrayList<>();

    /** They are only checked here, and passed on as they were typed. */
    static void addOptionsOfRun(CommandLine parser) {
        CommandSpec run = RunOptions.parser(new RunOptions()).getCommandSpec();
        OF_RUN.forEach(name -> parser.getCommandSpec()
                .addOption(OptionSpec.builder(run.findOption(name))
                        .negatable(false)
                        .build()));
        parser.setStopAtPositional(true).setCaseInsensitiveEnumValuesAllowed(true);
    }

    private List<String> optionsOfRun() {
        return spec.commandLine().getParseResult().matchedOptionsSet().stream()
                .filter(option -> OF_RUN.contains(option.longestName()))
                .flatMap(option -> option.arity().max() == 0
                        ? Stream.of(option.longestName())
                        : option.originalStringValues().stream()
                                .flatMap(value -> Stream.of(option.longestName(), value)))
                .toList();
    }

    private void check(String base) {
        String problem = "wrong usage of `potluck scale`";
        Path directory =
                Objects.requireNonNull(Path.of(base + ".csv").toAbsolutePath().getParent());
        if (repeats > MOST_REPEATS)
            throw Failure.usage(problem, "--repeat takes at most " + MOST_REPEATS, "3 or 5 runs are usual")
                    .exception();
        if (!Files.isDirectory(directory) || !Files.isWritable(directory) || base.isEmpty() || base.endsWith("/"))
            throw Failure.usage(
                            problem,
                            "there is no place for " + base + ".csv that you can write",
                            "choose another name with --output")
                    .exception();
        if (weak && !ScalingStudy.dependsOnSize(command))
            tell("potluck: no argument has {n}, so the program itself must give each rank the same work at every size");
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        String base = output.replaceFirst("\\.(csv|json|svg)$", "");
        check(base);
        List<String> options = optionsOfRun();
        ScalingStudy.Report report = new ScalingStudy(
                        new ScalingStudy.Order(
                                sizes.stream().distinct().sorted().toList(),
                                weak,
                                repeats,
                                options,
                                !options.contains("--on"),
                                command),
                        List.of(agent.call(new Request.ListLikeNodes(), LikeNodes[].class)),
                        new CapturedRuns("scale", agent::jobNamed, Subcommand::tell),
                        this::profileOf,
                        Subcommand::tell)
                .run();
        Scaling result = report.result();
        if (result != null) write(result, base);
        return report.failure() == null ? 0 : Potluck.report(report.failure());
    }

    private Optional<Profile> profileOf(JobId job) {
        return Stream.of(agent.call(new Request.ListProfiles(job.value(), true), Profile[].class))
                .findFirst();
    }

    private void write(Scaling result, String base) throws IOException {
        if (json) printJson(result);
        else System.out.print(result.table());
        tell(result.method() + ".");
        if (result.rows().stream()
                        .flatMap(row -> row.processors().stream())
                        .distinct()
                        .count()
                > 1)
            tell("potluck: warning: the runs were on different processors, so their times differ for that reason too");
        Files.writeString(Path.of(base + ".csv"), result.csv());
        Files.writeString(Path.of(base + ".json"), Json.pretty(result) + "\n");
        Files.writeString(Path.of(base + ".svg"), ScalingPlot.of(result));
        tell("Wrote " + base + ".svg, " + base + ".csv and " + base + ".json.");
    }
}
