package potluck.coordinator.attempt;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Submission;
import potluck.core.Text;
import potluck.mpi.Elf;
import potluck.mpi.Program;
import potluck.node.process.Sandbox;
import potluck.share.Share;

/** Finds a file that is here, that did not travel, and that a failed job's ranks on other nodes seem to have wanted. */
final class MissedFiles {
    private static final int KEPT_BYTES = 4096;
    private static final int MAX_PROGRAM_BYTES = 16 << 20;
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
    synchronized Optional<String> hint() {
        return source.ifReadable().flatMap(this::hint);
    }

    private Optional<String> hint(Submission submission) {
        Set<String> names = namesHere();
        Program program = submission.inspection().program();
        // Many programs say only "cannot open the input", or crash.
        Stream<byte[]> own = Stream.concat(
                        Stream.of(program.file()).filter(file -> !program.isInterpreter()),
                        submission.inspection().script().stream())
                .distinct()
                .map(file -> Elf.head(file, MAX_PROGRAM_BYTES));
        Stream<String> texts = Stream.concat(
                Stream.concat(Stream.of(lastOutput), own).map(bytes -> new String(bytes, UTF_8)),
                submission.request().command().stream().skip(1));
        return texts.flatMap(text -> WORD.matcher(text).results())
                .map(word -> word.group()
                        .replaceFirst("^(" + Sandbox.ROOT + "/" + Share.WORK + "/|\\./)", "")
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
                .map(path -> path + " is here, but not on other nodes. If ranks there need it, add "
                        + (("/" + path).contains("/.") ? "" : "--live, which shows them this directory, or ")
                        + "--input " + Text.shellWord(path));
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
