package potluck.submit.course;

import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlTable;
import potluck.core.Failure;
import potluck.core.Quantities;
import potluck.core.Text;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.settings.EditedText;
import potluck.protocol.local.RunOptions;

/**
 * What each submission must do.
 *
 * @param fileName the name that a submission of one file gets
 * @param files those that each submission is given, in place of its own of the same names
 * @param options those of {@code run}
 * @param secrets what no submission may be, or be given
 */
public record Assignment(
        @Nullable String fileName,
        @Nullable String build,
        Duration buildTime,
        List<Path> files,
        List<String> options,
        long mostOutputBytes,
        long mostDiskBytes,
        List<Case> cases,
        List<Path> secrets) {
    private static final int MOST_BYTES = 16 << 20;
    private static final int MOST_CASES = 1000;
    private static final List<String> OF_TOP =
            List.of("version", "file", "build", "build_time", "files", "options", "max_output", "max_disk", "case");
    private static final List<String> OF_CASE = List.of("name", "expected", "prints");
    private static final List<String> OF_BOTH = List.of(
            "run",
            "arguments",
            "ranks",
            "time",
            "stdin",
            "writes",
            "points",
            "timed",
            "tolerance",
            "relative_tolerance",
            "ignore",
            "any_order");

    /**
     * One run of a submission.
     *
     * @param writes the file that is compared, or null for stdout
     * @param timed whether it runs alone, for the ranking
     */
    record Case(
            String name,
            String command,
            int ranks,
            Duration time,
            @Nullable Path stdin,
            @Nullable String writes,
            Expectation expectation,
            double points,
            boolean timed) {}

    private static List<String> both(List<String> one, List<String> other) {
        return Stream.concat(one.stream(), other.stream()).toList();
    }

    public static Assignment read(Path file) {
        AssignmentTable top = new AssignmentTable(file, parse(file), null);
        top.allowOnly(both(OF_TOP, OF_BOTH), OF_CASE);
        if (top.count("version", 1, Integer.MAX_VALUE) > 1)
            throw top.error("version", "this potluck reads version 1 of the file", "upgrade potluck on this machine");
        List<TomlTable> tables = top.list("case", TomlTable.class, "[[case]] on a line of its own, with two brackets");
        if (tables.isEmpty() || tables.size() > MOST_CASES)
            throw top.error(
                    "case",
                    "it has " + Text.count(tables.size(), "case"),
                    "give from 1 to " + MOST_CASES + ", each under a line [[case]]");
        List<Path> secrets = new ArrayList<>(List.of(RawPaths.real(file.toAbsolutePath())));
        List<Case> cases = new ArrayList<>();
        for (TomlTable table : tables)
            cases.add(caseOf(new AssignmentTable(file, table, top), cases.size() + 1, secrets));
        List<Path> files = top.list("files", String.class, "[\"input.txt\"]").stream()
                .map(name -> beside(top, "files", name))
                .toList();
        for (Path given : files) {
            if (secrets.stream().anyMatch(secret -> secret.startsWith(RawPaths.real(given))))
                throw top.error(
                        "files",
                        given.getFileName() + " would give submissions the expected results",
                        "keep those apart from the inputs");
        }
        return new Assignment(
                top.parsed("file", "\"pi.c\"", Assignment::plainName).orElse(null),
                top.text("build").filter(command -> !command.isBlank()).orElse(null),
                top.parsed("build_time", "\"2m\"", Assignment::limit).orElse(Duration.ofMinutes(1)),
                files,
                top.list("options", String.class, "[\"--image\", \"course\"]"),
                top.parsed("max_output", "\"1M\"", Assignment::outputSize).orElse(1L << 20),
                top.parsed("max_disk", "\"1G\"", Quantities::size).orElse(200L << 20),
                cases,
                secrets);
    }

    private static String textOf(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MOST_BYTES + 1);
            if (bytes.length > MOST_BYTES)
                throw new IOException("it is larger than " + Quantities.formatSize(MOST_BYTES));
            String text = EditedText.decode(bytes);
            if (text.contains("\uFFFD") || text.contains("\0")) throw new IOException("it is not UTF-8 text");
            return text.replaceAll("\r\n?", "\n");
        } catch (IOException e) {
            throw Failure.usage("cannot read " + file, Causes.of(e), "name a file of plain text, saved as UTF-8")
                    .exception();
        }
    }

    private static TomlTable parse(Path file) {
        String text = textOf(file);
        TomlParseResult toml = Toml.parse(text + "\n");
        if (!toml.hasErrors()) return toml;
        TomlParseError error = toml.errors().get(0);
        String line =
                text.lines().skip(error.position().line() - 1L).findFirst().orElse("");
        throw Failure.usage(
                        "cannot use " + file + ", line " + error.position().line(),
                        line.matches(".*[\u201c\u201d\u2018\u2019].*") ? "it has curly quotes" : Causes.of(error),
                        "write each line as key = value, with text in straight quotes, and true or false in small letters;\n"
                                + "text with a backslash goes in 'single' quotes, and each case begins with [[case]], in two brackets")
                .exception();
    }

    private static Path beside(AssignmentTable table, String key, String name) {
        Path file = table.file()
                .toAbsolutePath()
                .resolveSibling(name.replace('\0', '?'))
                .normalize();
        if (name.isEmpty() || !Files.isReadable(file) || (!key.equals("files") && !Files.isRegularFile(file)))
            throw table.error(
                    key,
                    "there is no file " + file + " that you can read",
                    "give its path from the assignment's own directory");
        return file;
    }

    private static Duration limit(String text) {
        Duration time = Quantities.duration(text);
        if (time.isZero()) throw new IllegalArgumentException("a time must be longer than 0s");
        return time;
    }

    private static long outputSize(String text) {
        long bytes = Quantities.size(text);
        if (bytes > MOST_BYTES)
            throw new IllegalArgumentException("it can be at most " + Quantities.formatSize(MOST_BYTES));
        return bytes;
    }

    private static String plainName(String text) {
        if (!text.matches("[^./\\x00][^/\\x00]*"))
            throw new IllegalArgumentException("'" + text + "' is not the plain name of a file");
        return text;
    }

    private static Case caseOf(AssignmentTable table, int number, List<Path> secrets) {
        table.allowOnly(both(OF_CASE, OF_BOTH), OF_TOP);
        String name = table.text("name").filter(text -> !text.isBlank()).orElse("case " + number);
        String run = table.text("run")
                .filter(command -> !command.isBlank())
                .orElseThrow(() -> table.error("run", name + " has no command", "add one, such as: run = \"./pi\""));
        if (run.strip().matches("(?s)(\\S*/)?(mpirun|mpiexec|srun)\\b.*"))
            throw table.error(
                    "run",
                    "potluck starts the ranks itself",
                    "leave out the launcher and its options, and give: ranks = 2");
        Optional<Path> expected = table.text("expected").map(file -> beside(table, "expected", file));
        Optional<String> prints = table.text("prints");
        if (expected.isPresent() == prints.isPresent())
            throw table.error(
                    "prints",
                    name + " needs either `expected` or `prints`",
                    "give a file as expected = \"one.txt\", or the text as prints = \"42\"");
        expected.map(RawPaths::real).ifPresent(secrets::add);
        return new Case(
                name,
                (run.strip() + " " + table.text("arguments").orElse("")).strip(),
                table.count("ranks", 1, RunOptions.MAX_RANKS),
                table.parsed("time", "\"10s\"", Assignment::limit).orElse(Duration.ofSeconds(30)),
                table.text("stdin").map(file -> beside(table, "stdin", file)).orElse(null),
                table.parsed("writes", "\"result.txt\"", Assignment::plainName).orElse(null),
                new Expectation(
                        prints.orElseGet(() -> textOf(expected.orElseThrow())),
                        BigDecimal.valueOf(table.amount("tolerance", 0)),
                        BigDecimal.valueOf(table.amount("relative_tolerance", 0)),
                        table.parsed("ignore", "'^Time:'", Pattern::compile).orElse(null),
                        table.flag("any_order")),
                table.amount("points", 1),
                table.flag("timed"));
    }
}
