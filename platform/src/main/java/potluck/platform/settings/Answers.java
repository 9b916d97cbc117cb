package potluck.platform.settings;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.RawText;
import potluck.core.Text;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Places;
import potluck.core.workspace.Question;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;

/** What {@code allow}, {@code deny} and the answer "always" have said. People edit the file too, so their comments and order stay. */
public final class Answers {
    private static final int MAX_BYTES = 1 << 20;
    private static final Map<String, Permission.Kind> KINDS =
            Map.of("read", Permission.Kind.READ, "write", Permission.Kind.WRITE, "deny", Permission.Kind.DENIED);
    private static final Pattern LINE = Pattern.compile("(?is)(read|write|deny)\\s+([\"']?)((?:~|~?/.*?))\\2");
    private static final String HEADING =
            "# What ranks on other nodes may do. Each line is read, write or deny, and then a path.";

    private final Path file;
    private final String home;

    /** {@code home} is what a tilde stands for. */
    public Answers(Path file, String home) {
        this.file = file;
        this.home = home;
    }

    public Path file() {
        return file;
    }

    public static String wordFor(Permission.Kind kind) {
        return KINDS.entrySet().stream()
                .filter(each -> each.getValue() == kind)
                .findFirst()
                .orElseThrow()
                .getKey();
    }

    /** Fails on a line that cannot be understood, since that may be a denial. */
    public List<Permission> read() {
        List<String> lines = lines();
        return IntStream.range(0, lines.size())
                .mapToObj(i -> parse(lines.get(i), i + 1))
                .flatMap(Optional::stream)
                .toList();
    }

    private List<String> lines() {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) throw new IOException("it is larger than " + Text.size(MAX_BYTES));
            String text = RawText.decode(bytes, 0, bytes.length);
            if (text.contains("\0")) throw new IOException("it is not UTF-8 text");
            return text.replaceFirst("^\uFEFF", "").lines().toList();
        } catch (NoSuchFileException e) {
            return List.of(HEADING);
        } catch (IOException e) {
            throw Failure.cannot("cannot read " + file, Causes.of(e), "mend that file, or delete it")
                    .exception();
        }
    }

    private Optional<Permission> parse(String line, int number) {
        String text = line.strip();
        if (text.isEmpty() || text.startsWith("#")) return Optional.empty();
        Matcher words = LINE.matcher(text);
        if (!words.matches())
            throw mistake(number, "it should be read, write or deny, and then a path that begins with / or ~/");
        String typed = words.group(3);
        Permission.Kind kind = Objects.requireNonNull(KINDS.get(words.group(1).toLowerCase(Locale.ROOT)));
        if (words.group(2).isEmpty() && typed.matches("(?s).*\\s#.*"))
            throw mistake(number, "a comment needs a line of its own, and a path with # in it needs quotes");
        String path =
                RawPaths.text(RawPaths.real(RawPaths.of(typed.startsWith("~") ? home + typed.substring(1) : typed)));
        if (kind != Permission.Kind.DENIED && !Question.mayBeAllowed(path, home))
            throw mistake(number, whyNot(path, home));
        return Optional.of(new Permission(kind, path));
    }

    /** For a path that {@link Question#mayBeAllowed} refuses. */
    public static String whyNot(String path, String home) {
        return Places.isAtOrBeneath(home, path)
                ? "that would give other people's machines your whole home directory"
                : "every node has its own " + path;
    }

    private FailureException mistake(int line, String cause) {
        return Failure.cannot("cannot understand line " + line + " of " + file, cause, "mend that line, or delete it")
                .exception();
    }

    /** In place of any earlier answer about the same path. */
    public void put(Permission permission) throws IOException {
        String path = permission.path();
        if (path.matches("(?s).*[\n\r].*")) throw new IOException("a path with a line break cannot be remembered");
        boolean needsQuotes = path.contains("#") || !path.equals(path.strip());
        rewrite(path, List.of(wordFor(permission.kind()) + " " + (needsQuotes ? '"' + path + '"' : path)));
    }

    /** False if there was no answer about that path. */
    public boolean forget(String path) throws IOException {
        return rewrite(path, List.of());
    }

    private boolean rewrite(String path, List<String> added) throws IOException {
        Home.makePrivate(Objects.requireNonNull(file.getParent()));
        // Several jobs and commands may answer at once.
        synchronized (Answers.class) {
            try (FileChannel lock =
                    FileChannel.open(Path.of(file + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                var unused = lock.lock();
                List<String> lines = lines();
                List<String> kept = IntStream.range(0, lines.size())
                        .filter(i -> parse(lines.get(i), i + 1)
                                .filter(permission -> permission.path().equals(path))
                                .isEmpty())
                        .mapToObj(lines::get)
                        .toList();
                String text = Stream.concat(kept.stream(), added.stream())
                        .map(line -> line + "\n")
                        .collect(Collectors.joining());
                StateFile.replace(file, RawText.encode(text), true);
                return kept.size() < lines.size();
            }
        }
    }
}
