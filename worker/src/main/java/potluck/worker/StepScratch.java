package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;

/**
 * The directories that one step can write and that do not come back. The sandbox makes mount points in them, so they are
 * new for each step: an earlier one could have left a link there. {@code temp} is for the MPI's own files, whose names hold
 * process ids that another sandbox has too.
 */
record StepScratch(Path temp, Path home) implements Closeable {
    static StepScratch in(Path parent) throws IOException {
        Path step = Files.createTempDirectory(parent, "step");
        return new StepScratch(Files.createDirectory(step.resolve("tmp")), Files.createDirectory(step.resolve("home")));
    }

    Path newDirectory() throws IOException {
        return Files.createTempDirectory(Objects.requireNonNull(temp.getParent()), "own");
    }

    /** A file in the home that may be a result. Hidden ones are caches and settings, and empty ones mount points. */
    Optional<String> leftInHome() throws IOException {
        List<String> found = new ArrayList<>();
        Files.walkFileTree(home, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
                return isHidden(directory) ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                if (!attributes.isRegularFile() || attributes.size() == 0 || isHidden(file))
                    return FileVisitResult.CONTINUE;
                found.add(RawPaths.text(home.relativize(file)));
                return FileVisitResult.TERMINATE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException error) {
                return FileVisitResult.CONTINUE;
            }
        });
        return found.stream().findFirst();
    }

    private static boolean isHidden(Path path) {
        return path.getFileName().toString().startsWith(".");
    }

    @Override
    public void close() {
        Quietly.deleteTree(Objects.requireNonNull(temp.getParent()));
    }
}
