package potluck.platform.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.state.StateFile;

/** The TOML file of node options. People edit it, so saving keeps their comments and their order. */
public final class SettingsFile {
    private static final int VERSION = 1;
    private static final Pattern STRING_OR_COMMENT = Pattern.compile("\"(?:\\\\.|[^\"\\\\])*+\"|'[^']*'|(\\s*#.*)");
    private static final String FRESH = """
            # potluck's node options. Run `potluck stop` and `potluck start` after a change.
            # The keys are the options of `potluck start --help`, without their dashes.
            version = 1
            """;

    private final Path file;
    private final List<String> lines;
    private final Map<Key, List<String>> values = new LinkedHashMap<>();
    private final Map<Key, Integer> lineOf = new HashMap<>();
    private final Map<Key, List<String>> changes = new LinkedHashMap<>();

    private SettingsFile(Path file, String text) {
        this.file = file;
        this.lines = text.lines().toList();
        parse();
    }

    /** A missing file is an empty one. */
    public static SettingsFile read(Path file) {
        try {
            return new SettingsFile(file, Files.exists(file) ? EditedText.decode(Files.readAllBytes(file)) : FRESH);
        } catch (IOException e) {
            throw Causes.asFailure("cannot read " + file, e).exception();
        }
    }

    /** The text of a file that has just these options. Fails on a bad one. */
    public static String textOf(Map<String, List<String>> options) {
        SettingsFile fresh = new SettingsFile(Path.of(""), "version = " + VERSION);
        fresh.apply(options);
        return fresh.text();
    }

    private void parse() {
        TomlParseResult toml = Toml.parse(String.join("\n", lines) + "\n");
        if (toml.hasErrors()) throw syntaxError(toml.errors().get(0));
        for (String word : toml.keySet()) {
            TomlPosition position = toml.inputPositionOf(List.of(word));
            int line = position == null ? 1 : position.line();
            Object value = Objects.requireNonNull(toml.get(List.of(word)));
            if (word.equals("version")) {
                if (!value.toString().matches("\\d{1,9}"))
                    throw error(
                            line, "version has a value of the wrong kind", "write it like this: version = " + VERSION);
                if (Integer.parseInt(value.toString()) <= VERSION) continue;
                throw error(
                        line,
                        "this potluck reads version " + VERSION + " of the file, not " + value,
                        "upgrade potluck on this machine");
            }
            Key key = Key.named(word)
                    .orElseThrow(() -> error(
                            line,
                            "there is no setting '" + word + "'",
                            "did you mean '" + nearestKey(word).word + "'?"));
            values.put(key, checked(key, value, line));
            lineOf.put(key, line);
        }
    }

    private List<String> checked(Key key, Object value, int line) {
        String example = "write it like this: " + key.word + " = " + key.example;
        if (value instanceof TomlArray && key.shape != Key.Shape.LIST)
            throw error(line, key.word + " takes one value, not a list", example);
        List<?> items = value instanceof TomlArray array ? array.toList() : List.of(value);
        List<String> texts = new ArrayList<>();
        for (Object item : items) {
            if (!(item instanceof String || item instanceof Long || item instanceof Boolean)) {
                throw error(line, key.word + " has a value of the wrong kind", example);
            }
            String text = item.toString().strip();
            try {
                key.parse(text);
            } catch (IllegalArgumentException e) {
                throw error(
                        line,
                        key.word + ": " + e.getMessage(),
                        nearestWord(key, text)
                                .map(word -> "did you mean " + word + "?")
                                .orElse(example));
            }
            texts.add(text);
        }
        return texts;
    }

    private static Key nearestKey(String word) {
        return Key.named(Spelling.nearest(
                        word, Arrays.stream(Key.values()).map(key -> key.word).toList()))
                .orElseThrow();
    }

    private static Optional<String> nearestWord(Key key, String text) {
        if (key == Key.WHEN && text.matches("\\p{Alpha}+"))
            return Optional.of('"' + Spelling.nearest(text, List.of("always", "idle")) + '"');
        if (key == Key.SANDBOX && text.matches("(?i)[tf].*"))
            return Optional.of(Spelling.nearest(text, List.of("true", "false")));
        return Optional.empty();
    }

    private FailureException syntaxError(TomlParseError problem) {
        int line = Math.min(problem.position().line(), lines.size());
        String word = lines.get(line - 1).strip().split("[\\s=:]", 2)[0];
        Key key = nearestKey(word);
        return error(line, Causes.of(problem), "write it like this: " + key.word + " = " + key.example);
    }

    private FailureException error(int line, String cause, String remedy) {
        return Failure.cannot("bad setting in " + file + ", line " + line, cause, remedy)
                .exception();
    }

    /** Lays command-line options over the file's. An empty value removes the setting. */
    public void apply(Map<String, List<String>> options) {
        options.forEach((word, given) -> {
            Key key = Key.named(word)
                    .orElseThrow(() -> Failure.usage(
                                    "bad node option",
                                    "there is no setting '" + word + "'",
                                    "did you mean '" + nearestKey(word).word + "'?")
                            .exception());
            List<String> texts = given.stream().filter(text -> !text.isEmpty()).toList();
            try {
                texts.forEach(key::parse);
            } catch (IllegalArgumentException e) {
                throw Failure.usage("bad value for --" + word, Causes.of(e), "see `potluck start --help`")
                        .exception();
            }
            if (!texts.equals(values.getOrDefault(key, List.of()))) changes.put(key, texts);
            values.put(key, texts);
        });
    }

    public Settings settings() {
        return new Settings(values);
    }

    /** Whether {@link #apply} changed anything. */
    public boolean isChanged() {
        return !changes.isEmpty();
    }

    public void save() throws IOException {
        if (!isChanged() && Files.exists(file)) return;
        Path target = Files.exists(file) ? file.toRealPath() : file;
        StateFile.replace(target, text().getBytes(UTF_8), true);
    }

    private String text() {
        List<String> result = new ArrayList<>(lines);
        changes.forEach((key, texts) -> {
            if (!lineOf.containsKey(key) && !texts.isEmpty()) result.add(assignment(key, texts));
        });
        // From the bottom up, so that the line numbers of the rest stay true.
        changes.keySet().stream()
                .filter(lineOf::containsKey)
                .sorted(Comparator.comparing(lineOf::get, Comparator.reverseOrder()))
                .forEach(key -> rewrite(result, key));
        return String.join("\n", result) + "\n";
    }

    private void rewrite(List<String> result, Key key) {
        int first = Objects.requireNonNull(lineOf.get(key)) - 1;
        int end = first + 1;
        // A list may go on over several lines.
        while (Toml.parse(String.join("\n", result.subList(first, end))).hasErrors()) end++;
        List<String> old = result.subList(first, end);
        List<String> texts = Objects.requireNonNull(changes.get(key));
        List<String> fresh = new ArrayList<>();
        for (int i = 0; i < old.size(); i++) {
            String comment = commentOf(old.get(i));
            if (i == old.size() - 1 && !texts.isEmpty()) fresh.add(assignment(key, texts) + comment);
            else if (!comment.isEmpty()) fresh.add(comment.strip());
        }
        old.clear();
        result.addAll(first, fresh);
    }

    /** With the space before it; empty if there is none. */
    private static String commentOf(String line) {
        Matcher token = STRING_OR_COMMENT.matcher(line);
        while (token.find()) {
            if (token.group(1) != null) return token.group(1);
        }
        return "";
    }

    private static String assignment(Key key, List<String> texts) {
        List<String> quoted = texts.stream()
                .map(text -> '"' + Toml.tomlEscape(text).toString().replace("\\'", "'") + '"')
                .toList();
        return key.word + " = "
                + switch (key.shape) {
                    case NUMBER, FLAG -> key.parse(texts.get(0)).toString();
                    case TEXT -> quoted.get(0);
                    case LIST -> "[" + String.join(", ", quoted) + "]";
                };
    }

    /** Fails on a bad option or settings file. True if {@code options} would change the settings. */
    public static boolean wouldChange(Path path, Map<String, List<String>> options) {
        SettingsFile file = read(path);
        file.apply(options);
        return file.isChanged();
    }
}
