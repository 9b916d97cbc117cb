package potluck.submit.course;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import potluck.core.Failure;
import potluck.platform.RawPaths;

/** One submission: a directory, or a single file. */
public record HandIn(String name, Path path) {
    /** Each is named after its file, or after its whole path if two would have one name. None may hold one of {@code apart}. */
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
                path -> last.apply(path.toAbsolutePath().resolveSibling("")),
                path -> path.toString().replaceFirst("^[./]+", "").replace('/', '-'));
        for (Function<Path, String> naming : namings) {
            Set<String> names = new HashSet<>(Set.of("", ".", ".."));
            if (paths.stream().map(naming).allMatch(names::add))
                return paths.stream()
                        .map(path -> new HandIn(naming.apply(path), RawPaths.real(path.toAbsolutePath())))
                        .toList();
        }
        throw Failure.usage(
                        "cannot name the submissions",
                        "two of them would have one name",
                        "give each student's file or directory a name of its own")
                .exception();
    }

    private static void check(Path path, List<Path> apart) {
        Path real = RawPaths.real(path.toAbsolutePath());
        if (!Files.isRegularFile(real) && !Files.isDirectory(real))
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
                if (!attributes.isOther()
                        && !isHidden(file)
                        && Files.notExists(target(file), LinkOption.NOFOLLOW_LINKS))
                    Files.copy(file, target(file), LinkOption.NOFOLLOW_LINKS);
                return FileVisitResult.CONTINUE;
            }
        });
    }
}
