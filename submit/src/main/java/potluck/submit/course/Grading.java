package potluck.submit.course;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.Quantities;
import potluck.core.Text;
import potluck.platform.Quietly;
import potluck.platform.time.Scheduler;

/** Grades many submissions side by side, and then runs their timed cases one after another. */
public final class Grading {
    private static final int MOST_AT_ONCE = 32;

    private final Assignment assignment;
    private final CapturedRuns runs;
    private final List<String> placing;
    private final Path output;
    private final Consumer<String> tell;

    /** {@code placing} are the options of {@code run} that choose the nodes. */
    public Grading(Assignment assignment, CapturedRuns runs, List<String> placing, Path output, Consumer<String> tell) {
        this.assignment = assignment;
        this.runs = runs;
        this.placing = placing;
        this.output = output;
        this.tell = tell;
    }

    /** The chosen nodes have {@code slots} together. */
    public Grades grade(List<HandIn> handIns, int slots) throws IOException, InterruptedException {
        Path scratch = Files.createTempDirectory(Files.createDirectories(output), "work-")
                .toRealPath();
        try (Scheduler scheduler = Scheduler.ofThisMachine()) {
            tryOut(scratch);
            List<Trial> trials = new ArrayList<>();
            for (HandIn handIn : handIns) {
                Path logs = Files.createDirectories(Grades.directoryOf(output, handIn.name()));
                trials.add(new Trial(
                        assignment, handIn, runs, placing, scratch.resolve(Integer.toString(trials.size())), logs));
            }
            Mark[][] marks = new Mark[handIns.size()][assignment.cases().size()];
            Queue<Integer> waiting = new ConcurrentLinkedQueue<>(
                    IntStream.range(0, handIns.size()).boxed().toList());
            AtomicInteger done = new AtomicInteger();
            // One more than there are slots, so that a slot has its next job while the last one's result is compared.
            Stream.generate(() -> scheduler.call(() -> {
                        for (Integer next = waiting.poll(); next != null; next = waiting.poll()) {
                            trials.get(next).build();
                            runCases(trials.get(next), false, marks[next]);
                            tell.accept("Ran " + handIns.get(next).name() + " (" + done.incrementAndGet() + " of "
                                    + handIns.size() + ")");
                        }
                        return true;
                    }))
                    .limit(Math.min(MOST_AT_ONCE, slots + 1))
                    .toList()
                    .forEach(CompletableFuture::join);
            for (int i = 0; i < trials.size() && assignment.cases().stream().anyMatch(Assignment.Case::timed); i++) {
                runCases(trials.get(i), true, marks[i]);
                tell.accept("Timed " + handIns.get(i).name() + " (" + (i + 1) + " of " + handIns.size() + ")");
            }
            return new Grades(assignment.cases(), handIns, marks);
        } finally {
            Quietly.deleteTree(scratch);
        }
    }

    private void runCases(Trial trial, boolean timed, Mark[] marks) throws InterruptedException {
        for (int i = 0; i < marks.length; i++) {
            Assignment.Case test = assignment.cases().get(i);
            if (test.timed() == timed) marks[i] = trial.run(test, i + 1);
        }
    }

    /** A case that the nodes or the policy do not allow would hold up every submission, or fail it. */
    private void tryOut(Path scratch) throws IOException, InterruptedException {
        int ranks = assignment.cases().stream()
                .mapToInt(Assignment.Case::ranks)
                .max()
                .orElseThrow();
        Stream<Duration> times = Stream.concat(
                assignment.cases().stream().map(Assignment.Case::time),
                Stream.of(assignment.buildTime()).filter(any -> assignment.build() != null));
        List<String> words = Stream.of(
                        placing,
                        Trial.confined(assignment),
                        List.of("--dry-run", "-n", Integer.toString(ranks)),
                        List.of(
                                "--time",
                                Quantities.format(times.max(Duration::compareTo).orElseThrow()),
                                "true"))
                .flatMap(List::stream)
                .toList();
        CapturedRuns.Streams streams = CapturedRuns.Streams.at(scratch, "trial", null);
        int status = runs.run(words, scratch, streams, Optional::empty).status();
        if (status == 0) return;
        boolean isUsage = status == ExitStatus.USAGE;
        throw new Failure(
                        isUsage
                                ? "cannot use the assignment's `options`"
                                : "cannot run the assignment's largest case, of " + Text.count(ranks, "rank"),
                        CapturedRuns.textOf(streams.err())
                                .strip()
                                .replaceFirst("^potluck: ", "")
                                .replaceAll("\n  remedy: (?s).*", "")
                                .replace("\n  cause:  ", ": "),
                        isUsage
                                ? "see `potluck run --help`"
                                : "change the assignment, start the staff's other nodes, or name more nodes with --on or --anyone",
                        status)
                .exception();
    }
}
