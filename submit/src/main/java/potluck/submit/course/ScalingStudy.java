package potluck.submit.course;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.Text;
import potluck.platform.Quietly;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.LikeNodes;
import potluck.protocol.local.Profile;

/** Runs one program at several sizes, again and again, with its nodes to itself. */
public final class ScalingStudy {
    private static final Pattern SIZE = Pattern.compile("\\{n(?:\\*(\\d{1,18}))?}");
    private static final Pattern OWN_TIME = Pattern.compile("(?m)^Time: *(\\d{0,9}\\.?\\d{1,18}) s\\r?$");
    private static final Pattern CAUSE = Pattern.compile("(?m)^  cause:  (.*)");
    private static final int MOST_LINES_SHOWN = 60;

    /** {@code options} are those of {@code run}. With {@code choosesNodes}, they name none. */
    public record Order(
            List<Integer> sizes,
            boolean weak,
            int repeats,
            List<String> options,
            boolean choosesNodes,
            List<String> command) {}

    /** {@code result} is null if nothing was measured, and {@code failure} if all went well. */
    public record Report(@Nullable Scaling result, @Nullable Failure failure) {}

    private final Order order;
    private final List<LikeNodes> groups;
    private final CapturedRuns runs;
    private final Function<JobId, Optional<Profile>> profiles;
    private final Consumer<String> tell;
    private final Path here = Path.of("").toAbsolutePath();
    private List<String> placing = List.of();

    public ScalingStudy(
            Order order,
            List<LikeNodes> groups,
            CapturedRuns runs,
            Function<JobId, Optional<Profile>> profiles,
            Consumer<String> tell) {
        this.order = order;
        this.groups = groups;
        this.runs = runs;
        this.profiles = profiles;
        this.tell = tell;
    }

    public static boolean dependsOnSize(List<String> command) {
        return command.stream().anyMatch(word -> SIZE.matcher(word).find());
    }

    private List<String> words(int ranks, List<String> more) {
        Stream<String> command = order.command().stream()
                .map(word -> SIZE.matcher(word)
                        .replaceAll(size -> new BigInteger(Objects.requireNonNullElse(size.group(1), "1"))
                                .multiply(BigInteger.valueOf(ranks))
                                .toString()));
        return Stream.of(
                        Stream.of("--exclusive", "--anywhere", "-n", Integer.toString(ranks)),
                        order.options().stream(),
                        more.stream(),
                        Stream.of("--"),
                        command)
                .flatMap(some -> some)
                .toList();
    }

    public Report run() throws IOException, InterruptedException {
        Path scratch = Files.createTempDirectory("potluck-scale");
        try {
            return run(CapturedRuns.Streams.at(scratch, "run", null));
        } finally {
            Quietly.deleteTree(scratch);
        }
    }

    private Report run(CapturedRuns.Streams streams) throws IOException, InterruptedException {
        List<Scaling.Size> sizes = new ArrayList<>();
        List<Scaling.Skipped> skipped = new ArrayList<>();
        for (int ranks : order.sizes()) {
            int status = tryOut(ranks, List.of(), streams);
            if (status == 0) sizes.add(new Scaling.Size(ranks, new ArrayList<>()));
            else if (sizes.isEmpty()) return new Report(null, failed(ranks, status, streams));
            else skipped.add(new Scaling.Skipped(ranks, causeIn(streams)));
        }
        skipped.forEach(
                size -> tell.accept("potluck: skipping " + Text.count(size.ranks(), "rank") + ": " + size.reason()));
        if (order.choosesNodes()) chooseNodes(sizes.get(sizes.size() - 1).ranks(), streams);
        Failure failure = measure(sizes, streams);
        List<Scaling.Size> measured =
                sizes.stream().filter(size -> !size.runs().isEmpty()).toList();
        return new Report(
                measured.isEmpty()
                        ? null
                        : Scaling.of(String.join(" ", order.command()), order.weak(), measured, skipped),
                failure);
    }

    private int tryOut(int ranks, List<String> more, CapturedRuns.Streams streams)
            throws IOException, InterruptedException {
        List<String> options =
                Stream.concat(more.stream(), Stream.of("--dry-run")).toList();
        return runs.run(words(ranks, options), here, streams, Optional::empty).status();
    }

    private static String causeIn(CapturedRuns.Streams streams) throws IOException {
        Matcher cause = CAUSE.matcher(CapturedRuns.textOf(streams.err()));
        return cause.find() ? cause.group(1).replaceFirst(", so it starts when.*", "") : "it cannot run on this pool";
    }

    /** The first group of like nodes that can run the largest size; else the first network that can; else any. */
    private void chooseNodes(int ranks, CapturedRuns.Streams streams) throws IOException, InterruptedException {
        if (groups.size() < 2) return;
        Stream<List<LikeNodes>> networks = groups.stream()
                .map(group -> groups.stream()
                        .filter(other -> other.network().equals(group.network()))
                        .toList());
        List<List<LikeNodes>> choices = Stream.concat(groups.stream().map(List::of), networks)
                .distinct()
                .filter(choice -> choice.stream()
                                .mapToLong(group ->
                                        (long) group.slots() * group.names().size())
                                .sum()
                        >= ranks)
                .toList();
        for (List<LikeNodes> choice : choices) {
            List<String> on = List.of(
                    "--on",
                    String.join(
                            ",",
                            choice.stream()
                                    .flatMap(group -> group.names().stream())
                                    .toList()));
            if (tryOut(ranks, on, streams) != 0) continue;
            placing = on;
            return;
        }
    }

    /** Sizes take turns, so that a slow minute does not fall on one of them. Null if all runs succeed. */
    private @Nullable Failure measure(List<Scaling.Size> sizes, CapturedRuns.Streams streams)
            throws IOException, InterruptedException {
        List<String> options =
                Stream.concat(placing.stream(), Stream.of("--profile")).toList();
        for (int round = 1; round <= order.repeats(); round++) {
            for (Scaling.Size size : sizes) {
                tell.accept("Run " + round + " of " + order.repeats() + " on " + Text.count(size.ranks(), "rank"));
                CapturedRuns.Ended<Object> ended =
                        runs.run(words(size.ranks(), options), here, streams, Optional::empty);
                JobSummary job = ended.job();
                if (ended.status() != 0 || job == null) return failed(size.ranks(), ended.status(), streams);
                size.runs().add(runOf(job, ended.seconds(), streams));
            }
        }
        return null;
    }

    private Failure failed(int ranks, int status, CapturedRuns.Streams streams) throws IOException {
        List<String> said = CapturedRuns.textOf(streams.err()).lines().toList();
        said.subList(Math.max(0, said.size() - MOST_LINES_SHOWN), said.size()).forEach(tell);
        return new Failure(
                "the study stopped at " + Text.count(ranks, "rank"),
                "that run ended with status " + status,
                "see its messages above, or try it alone: potluck run " + Text.shellWords(words(ranks, placing)),
                status == 0 ? ExitStatus.CANNOT : status);
    }

    private Scaling.Run runOf(JobSummary job, double jobSeconds, CapturedRuns.Streams streams) throws IOException {
        Optional<Double> own = OWN_TIME.matcher(
                        CapturedRuns.textOf(streams.out()) + "\n" + CapturedRuns.textOf(streams.err()))
                .results()
                .map(line -> Double.parseDouble(line.group(1)))
                .filter(seconds -> seconds > 0)
                .max(Comparator.naturalOrder());
        Optional<List<Profile.Rank>> ranks =
                profiles.apply(job.id()).map(Profile::ranks).filter(all -> all.size() == job.n());
        List<String> nodes = job.nodes().stream().map(JobSummary.Place::name).toList();
        List<LikeNodes> used = groups.stream()
                .filter(group -> group.names().stream().anyMatch(nodes::contains))
                .toList();
        return new Scaling.Run(
                own.orElse(null),
                ranks.map(all -> all.stream()
                                        .mapToDouble(Profile.Rank::computingSeconds)
                                        .sum()
                                / all.size())
                        .orElse(null),
                ranks.map(all -> all.stream()
                                        .mapToDouble(Profile.Rank::mpiSeconds)
                                        .sum()
                                / all.size())
                        .orElse(null),
                ranks.flatMap(all -> all.stream()
                                .map(rank -> rank.computingSeconds() + rank.mpiSeconds())
                                .max(Comparator.naturalOrder()))
                        .orElse(null),
                Math.max(jobSeconds, 0.001),
                nodes,
                used.stream().map(LikeNodes::processor).distinct().toList(),
                nodes.size() == 1
                        ? "one machine"
                        : job.network() + " on "
                                + String.join(
                                        " and ",
                                        used.stream()
                                                .map(LikeNodes::network)
                                                .distinct()
                                                .toList()));
    }
}
