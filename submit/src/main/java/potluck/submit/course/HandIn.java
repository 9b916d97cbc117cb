package potluck.submit.course;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.RawPaths;

/** One submission: a directory, or a single file. */
public record HandIn(String name, Path path) {
    // So that make builds again any program that was handed in with its source.
    private static final FileTime OF_BINARY = FileTime.from(Instant.parse("2000-01-01T00:00:00Z"));
    private static final FileTime OF_TEXT = FileTime.from(Instant.parse("2001-01-01T00:00:00Z"));
    private static final int HEAD_BYTES = 1024;

    /** Each is named after its file, or where two would have one name, after more of its path. None may hold one of {@code apart}. */
    public static List<HandIn> of(List<String> words, List<Path> apart) {
        List<Path> paths =
                words.stream().map(word -> Path.of(word).normalize()).distinct().toList();
        paths.forEach(path -> check(path, apart));
        Function<Path, String> last =
                path -> String.valueOf(path.toAbsolutePath().normalize().getFileName());
        List<Function<Path, String>> namings = List.of(
                path -> Files.isDirectory(path)
                        ? last.apply(path)
                        : last.apply(path).replaceFirst("(?<=.)\\.\\w+$", ""),
                last,
                path -> last.apply(path.toAbsolutePath().resolveSibling("")),
                path -> path.toString().replaceFirst("^[./]+", "").replace('/', '-'));
        // By how many have it.
        List<Map<String, Long>> counts = namings.stream()
                .map(naming -> paths.stream().collect(Collectors.groupingBy(naming, Collectors.counting())))
                .toList();
        Set<String> taken = new HashSet<>(Set.of("", ".", ".."));
        List<HandIn> handIns = new ArrayList<>();
        for (Path path : paths) {
            String name = IntStream.range(0, namings.size())
                    .filter(i -> counts.get(i).getOrDefault(namings.get(i).apply(path), 0L) == 1)
                    .mapToObj(i -> namings.get(i).apply(path))
                    .filter(each -> !taken.contains(each))
                    .findFirst()
                    .orElseThrow(HandIn::sameNames);
            taken.add(name);
            handIns.add(new HandIn(name, unfollowed(path)));
        }
        return handIns;
    }

    private static FailureException sameNames() {
        return Failure.usage(
                        "cannot name the submissions",
                        "two of them would have one name",
                        "give each student's file or directory a name of its own")
                .exception();
    }

    /** A student may hand in a link to anything. */
    private static Path unfollowed(Path path) {
        Path whole = path.toAbsolutePath();
        return Files.isSymbolicLink(whole)
                ? RawPaths.real(whole.resolveSibling("")).resolve(whole.getFileName())
                : RawPaths.real(whole);
    }

    private static void check(Path path, List<Path> apart) {
        Path real = unfollowed(path);
        if (!Files.isSymbolicLink(real) && !Files.isRegularFile(real) && !Files.isDirectory(real))
            throw Failure.usage(
                            "cannot grade " + path,
                            "there is no such file or directory",
                            "name each student's file or directory")
                    .exception();
        for (Path other : apart) {
            if (other.startsWith(real))
                throw Failure.usage(
                                "cannot grade " + path,
                                "it is or holds " + other + ", which no submission may see",
                                "keep the submissions in a directory of their own, and name each, as in handins/*")
                        .exception();
        }
    }

    /**
     * Copies what {@code to} does not have yet. It follows no link at either end, since a submission may have links to anything. Hidden files, such as
     * a repository, stay behind.
     */
    static void copyRest(Path from, Path to) throws IOException {
        Files.walkFileTree(from, new SimpleFileVisitor<>() {
            private Path target(Path path) {
                return to.resolve(from.relativize(path));
            }

            private boolean isHidden(Path path) {
                return !path.equals(from) && String.valueOf(path.getFileName()).startsWith(".");
            }

            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes)
                    throws IOException {
                Path target = target(directory);
                if (isHidden(directory)) return FileVisitResult.SKIP_SUBTREE;
                if (Files.notExists(target, LinkOption.NOFOLLOW_LINKS)) Files.createDirectory(target);
                return Files.isDirectory(target, LinkOption.NOFOLLOW_LINKS)
                        ? FileVisitResult.CONTINUE
                        : FileVisitResult.SKIP_SUBTREE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                Path target = target(file);
                if (attributes.isOther() || isHidden(file) || !Files.notExists(target, LinkOption.NOFOLLOW_LINKS))
                    return FileVisitResult.CONTINUE;
                Files.copy(file, target, LinkOption.NOFOLLOW_LINKS);
                if (attributes.isRegularFile()) Files.setLastModifiedTime(target, isText(target) ? OF_TEXT : OF_BINARY);
                return FileVisitResult.CONTINUE;
            }
        });
    }

    private static boolean isText(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return !new String(in.readNBytes(HEAD_BYTES), StandardCharsets.ISO_8859_1).contains("\0");
        }
    }
}
