package potluck.coordinator.attempt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.Text;
import potluck.core.workspace.Access;
import potluck.core.workspace.Permissions;
import potluck.core.workspace.Places;
import potluck.core.workspace.Rules;
import potluck.core.workspace.Subject;
import potluck.core.workspace.Verdict;
import potluck.mpi.Program;
import potluck.node.process.Sandbox;
import potluck.platform.RawPaths;
import potluck.share.Share;

/** Finds a file that is here, that other nodes do not have, and that a failed job's ranks on other nodes seem to have wanted. */
final class MissedFiles {
    private static final int KEPT_BYTES = 4096;

    private static final int MAX_ENTRIES = 10_000;
    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}_+@./-]{3,255}");
    // A program holds the names of its own sources.
    private static final Pattern SOURCE = Pattern.compile("(?i).*\\.([cho]|cc|[ch]pp|cxx|f|f\\d\\d|rs|go)");

    private final JobSource source;
    private final Path directory;
    private final byte[] lastOutput = new byte[KEPT_BYTES];

    MissedFiles(JobSource source) {
        this.source = source;
        directory = source.request().origin().directory();
    }

    /** What a rank on another node has printed. */
    synchronized void heard(byte[] bytes, int length) {
        int count = Math.min(length, KEPT_BYTES);
        System.arraycopy(lastOutput, count, lastOutput, 0, KEPT_BYTES - count);
        System.arraycopy(bytes, length - count, lastOutput, KEPT_BYTES - count, count);
    }

    /** Call this before results are delivered, which would be among the files. */
    synchronized Optional<String> hint(boolean onCopies) {
        return source.ifReadable().flatMap(submission -> {
            // Many programs say only "cannot open the input", or crash.
            List<String> command = submission.request().command();
            List<String> texts = List.of(
                    new String(lastOutput, UTF_8),
                    new String(
                            submission
                                    .inspection()
                                    .text(command.subList(1, command.size()))
                                    .getBytes(ISO_8859_1),
                            UTF_8));
            Supplier<Stream<String>> words = () ->
                    texts.stream().flatMap(text -> WORD.matcher(text).results()).map(MatchResult::group);
            return onCopies ? notAmongCopies(submission, words.get()) : notInScratch(submission, words.get());
        });
    }

    private static Optional<String> notInScratch(Submission submission, Stream<String> words) {
        Permissions permissions = new Permissions(RawPaths.text(
                SoftwareFinder.homeOf(submission.request().origin().environment())));
        submission.permissions().get().permissions().forEach(permissions::add);
        return words.map(word -> word.replaceFirst("\\.$", ""))
                .filter(path ->
                        Places.scratch(permissions.home()).stream().anyMatch(place -> Places.isBeneath(path, place)))
                .filter(path -> Rules.decide(permissions, Access.READ, Subject.at(path)) == Verdict.SCRATCH
                        && Files.exists(Path.of(path)))
                .findFirst()
                .map(path -> path + " is here, but each node has its own " + Places.parent(path)
                        + ". If ranks on other nodes need it, add --input " + Text.shellWord(path));
    }

    private Optional<String> notAmongCopies(Submission submission, Stream<String> words) {
        Set<String> names = namesHere();
        Program program = submission.inspection().program();
        return words.map(word -> word.replaceFirst("^(" + Sandbox.ROOT + "/" + Share.WORK + "/|\\./)", "")
                        .replaceFirst("\\.$", ""))
                .filter(path -> names.contains(path.split("/", 2)[0])
                        && !SOURCE.matcher(path).matches())
                .filter(path -> Files.isRegularFile(directory.resolve(path))
                        && !submission.files().travels(path)
                        && !directory
                                .resolve(path)
                                .normalize()
                                .equals(program.file().normalize()))
                .findFirst()
                .map(path -> path + " is here, but not on other nodes. If ranks there need it, add " + "--input "
                        + Text.shellWord(path));
    }

    private Set<String> namesHere() {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.limit(MAX_ENTRIES)
                    .map(entry -> entry.getFileName().toString())
                    .collect(Collectors.toSet());
        } catch (IOException | UncheckedIOException e) {
            return Set.of();
        }
    }
}
