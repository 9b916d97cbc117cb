package potluck.recruit;

import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import potluck.platform.Digests;
import potluck.platform.Quietly;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;

/** The archive that recruits carry: this installation, and a Java runtime. It is made once for each of both. */
final class Kit {
    private static final Duration DEADLINE = Duration.ofMinutes(10);

    private final Path directory;

    Kit(Path directory) {
        this.directory = directory;
    }

    private Path file() {
        File jar = Home.installation().resolve("lib/potluck.jar").toFile();
        String source =
                jar + " " + jar.length() + " " + jar.lastModified() + " " + javaHome() + " " + Runtime.version();
        return directory.resolve(Digests.shortHex(source) + ".tar.gz");
    }

    private static String javaHome() {
        return System.getProperty("java.home");
    }

    boolean isPacked() {
        return Files.exists(file());
    }

    /** A submission keeps its own link, so that an upgrade takes nothing from jobs that are still queued. */
    synchronized void placeAt(Path target) throws IOException {
        Path file = file();
        if (!Files.exists(file)) pack(file);
        try {
            Files.createLink(target, file);
        } catch (FileSystemException e) {
            Files.copy(file, target);
        }
    }

    private void pack(Path file) throws IOException {
        Home.makePrivate(directory);
        SystemFiles.list(directory).stream()
                .filter(older -> older.toString().endsWith(".tar.gz") && !older.equals(file))
                .forEach(Quietly::deleteTree);
        Commands.Result result = Commands.run(
                List.of(Home.installation().resolve("libexec/pack-kit").toString(), javaHome(), file.toString()),
                Map.of(),
                directory,
                DEADLINE);
        if (!result.succeeded()) throw new IOException(result.output());
    }
}
