package potluck.submit.course;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.Quantities;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.DiskUse;
import potluck.platform.state.Home;
import potluck.protocol.local.JobSummary;
import potluck.submit.course.Mark.Verdict;

/** Builds one submission and runs its cases. Each job is sealed in a fresh copy, so it sees no other's files and leaves nothing for the next. */
final class Trial {
    private static final int TRIES = 3;
    private static final int MOST_DETAIL = 2000;
    private static final String WORK = "work";
    private static final String STARTER = "graded";
    // By the words in which a node says that it has stopped a job.
    private static final Map<String, Verdict> STOPS = Map.of(
            "limit on processes", Verdict.TOO_MANY_PROCESSES,
            "limit on threads", Verdict.TOO_MANY_PROCESSES,
            "limit on scratch space", Verdict.TOO_MUCH_DISK,
            "limit on memory", Verdict.TOO_MUCH_MEMORY,
            " wants to ", Verdict.FORBIDDEN_FILE);

    private final Assignment assignment;
    private final HandIn handIn;
    private final CapturedRuns runs;
    private final List<String> placing;
    private final Path scratch;
    private final Path logs;
    private Path built;
    private Mark build = new Mark(Verdict.RIGHT, "", 0);

    /** {@code scratch} is for it alone. What its jobs print is kept in {@code logs}. */
    Trial(Assignment assignment, HandIn handIn, CapturedRuns runs, List<String> placing, Path scratch, Path logs) {
        this.assignment = assignment;
        this.handIn = handIn;
        this.runs = runs;
        this.placing = placing;
        this.scratch = scratch;
        this.logs = logs;
        built = handIn.path();
    }

    void build() throws InterruptedException {
        String command = assignment.build();
        if (Files.isSymbolicLink(handIn.path()))
            build = new Mark(Verdict.FORBIDDEN_FILE, "the submission is a link, and not a file or a directory", 0);
        else if (DiskUse.of(handIn.path()) > assignment.mostDiskBytes()) build = tooMuchDisk(0);
        if (command == null || !build.isRight()) return;
        Path place = scratch.resolve("build");
        CapturedRuns.Streams streams = CapturedRuns.Streams.at(logs, "build", null);
        build = attempt(place, command, List.of("-n", "1"), assignment.buildTime(), streams);
        if (build.verdict() == Verdict.FAILS) build = new Mark(Verdict.DOES_NOT_BUILD, build.detail(), 0);
        else if (!build.isRight()) build = new Mark(build.verdict(), "while it was built: " + build.detail(), 0);
        built = place.resolve(WORK);
        if (build.isRight() && !Files.isDirectory(built, LinkOption.NOFOLLOW_LINKS))
            build = new Mark(Verdict.DOES_NOT_BUILD, "it has removed its own directory", 0);
        if (!build.isRight()) Quietly.deleteTree(place);
    }

    /** {@code number} counts from 1. */
    Mark run(Assignment.Case test, int number) throws InterruptedException {
        if (!build.isRight()) return build;
        Path place = scratch.resolve("case-" + number);
        CapturedRuns.Streams streams = CapturedRuns.Streams.at(logs, "case-" + number, test.stdin());
        List<String> options = new ArrayList<>(List.of("-n", Integer.toString(test.ranks()), "--observe"));
        if (test.timed()) options.add("--exclusive");
        try {
            Mark ran = attempt(place, test.command(), options, test.time(), streams);
            return ran.isRight() ? compare(test, place, streams.out(), ran.seconds()) : ran;
        } catch (IOException e) {
            return new Mark(Verdict.WRONG, "its result cannot be read: " + Causes.of(e), 0);
        } catch (StackOverflowError e) {
            return new Mark(Verdict.NOT_GRADED, "a line of its output is too long for the pattern of `ignore`", 0);
        } finally {
            Quietly.deleteTree(place);
        }
    }

    private Mark compare(Assignment.Case test, Path place, Path stdout, double seconds) throws IOException {
        String writes = test.writes();
        Path result = writes == null ? stdout : place.resolve(WORK).resolve(writes);
        // A link could lead to the expected results.
        if (writes != null && !(RawPaths.real(result).equals(result) && Files.isRegularFile(result)))
            return new Mark(Verdict.WRONG, "it has written no file " + writes, seconds);
        if (Files.size(result) > assignment.mostOutputBytes()) return tooMuchOutput(seconds);
        return test.expectation()
                .faultIn(CapturedRuns.textOf(result))
                .map(fault -> new Mark(Verdict.WRONG, fault, seconds))
                .orElseGet(() -> new Mark(Verdict.RIGHT, "", seconds));
    }

    /** What the pool is to blame for is tried again. */
    private Mark attempt(Path place, String command, List<String> options, Duration time, CapturedRuns.Streams streams)
            throws InterruptedException {
        List<String> words = new ArrayList<>(options);
        words.addAll(placing);
        words.addAll(confined(assignment));
        words.addAll(List.of("--quiet", "--time", Quantities.format(time)));
        words.addAll(List.of("--env", "GRADED_COMMAND=" + command, "./" + STARTER));
        for (int tries = 1; ; tries++) {
            try {
                prepare(place);
                Mark mark = judge(runs.run(words, place, streams, () -> excess(place, streams)), streams);
                if (mark.verdict() != Verdict.NOT_GRADED || tries == TRIES) return mark;
            } catch (IOException | RuntimeException e) {
                // Such as an agent that is restarting. The marks of the others must not be lost with this one.
                return new Mark(Verdict.NOT_GRADED, Causes.of(e), 0);
            }
        }
    }

    /** On an overlay, a submission can neither fetch an answer nor send the cases away. */
    static List<String> confined(Assignment assignment) {
        List<String> options = new ArrayList<>(assignment.options());
        if (options.stream().noneMatch(option -> option.startsWith("--network"))) options.add("--network=overlay");
        options.addAll(List.of("--sealed", "--live", "--anywhere"));
        return options;
    }

    private void prepare(Path place) throws IOException {
        Quietly.deleteTree(place);
        Path work = Files.createDirectories(place.resolve(WORK));
        Files.copy(Home.installation().resolve("libexec").resolve(STARTER), place.resolve(STARTER));
        for (Path given : assignment.files()) HandIn.copyRest(RawPaths.real(given), work.resolve(given.getFileName()));
        String name = Objects.requireNonNullElse(assignment.fileName(), String.valueOf(built.getFileName()));
        HandIn.copyRest(built, Files.isDirectory(built) ? work : work.resolve(name));
    }

    private Optional<Mark> excess(Path place, CapturedRuns.Streams streams) {
        if (Math.max(streams.out().toFile().length(), streams.err().toFile().length()) > assignment.mostOutputBytes())
            return Optional.of(tooMuchOutput(0));
        return Optional.of(place)
                .filter(any -> DiskUse.of(place) > assignment.mostDiskBytes())
                .map(any -> tooMuchDisk(0));
    }

    private Mark tooMuchOutput(double seconds) {
        return new Mark(
                Verdict.TOO_MUCH_OUTPUT,
                "it may print " + Quantities.formatSize(assignment.mostOutputBytes()),
                seconds);
    }

    private Mark tooMuchDisk(double seconds) {
        return new Mark(
                Verdict.TOO_MUCH_DISK,
                "its files may take " + Quantities.formatSize(assignment.mostDiskBytes()),
                seconds);
    }

    private Mark judge(CapturedRuns.Ended<Mark> ended, CapturedRuns.Streams streams) throws IOException {
        for (Path log : List.of(streams.out(), streams.err())) {
            try (FileChannel file = FileChannel.open(log, StandardOpenOption.WRITE)) {
                file.truncate(assignment.mostOutputBytes());
            }
        }
        if (ended.stoppedFor() != null) return ended.stoppedFor();
        JobSummary job = ended.job();
        if (ended.status() == 0 && job != null) return new Mark(Verdict.RIGHT, "", ended.seconds());
        String said = CapturedRuns.textOf(streams.err()).strip();
        Failure failure = job == null ? null : job.failure();
        Verdict verdict = job == null || failure == null || !job.state().equals("failed")
                ? Verdict.NOT_GRADED
                : verdictOn(failure);
        boolean saysAll = failure != null && verdict != Verdict.FAILS;
        return new Mark(
                verdict,
                StringUtils.abbreviate(
                        failure != null && (saysAll || said.isEmpty())
                                ? failure.problem() + (verdict == Verdict.FORBIDDEN_FILE ? "" : "\n" + failure.cause())
                                : said,
                        MOST_DETAIL),
                ended.seconds());
    }

    /** A program may itself exit with any status, so only potluck's own words tell the cases apart. */
    private static Verdict verdictOn(Failure failure) {
        if (failure.problem()
                .matches(
                        "(rank \\d+ on \\S+ (exited|was killed)|the job was aborted|a receive is too short|--check found).*"))
            return Verdict.FAILS;
        if (failure.status() == ExitStatus.TIMED_OUT) return Verdict.OUT_OF_TIME;
        return STOPS.entrySet().stream()
                .filter(stop -> (failure.problem() + " " + failure.cause()).contains(stop.getKey()))
                .map(Map.Entry::getValue)
                .max(Verdict::compareTo)
                .orElse(
                        failure.status() == ExitStatus.TRY_AGAIN || failure.status() == ExitStatus.CANNOT
                                ? Verdict.NOT_GRADED
                                : Verdict.FAILS);
    }
}
