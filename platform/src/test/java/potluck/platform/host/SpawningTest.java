package potluck.platform.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpawningTest {
    /** Runs on a copy of the JDK, and takes that copy's helper away. */
    static final class Updated {
        public static void main(String[] arguments) throws IOException, InterruptedException {
            Spawning.avoidHelper();
            Files.delete(Path.of(arguments[0], "lib/jspawnhelper"));
            boolean onCopy = System.getProperty("java.home").equals(arguments[0]);
            System.out.println(onCopy + " " + new ProcessBuilder("true").start().waitFor());
        }
    }

    @Test
    void processesStillStartAfterJavaWasUpdated(@TempDir Path temp) throws IOException {
        Path copy = copyOfJava(temp.toRealPath());

        Commands.Result result = Commands.run(
                copy.resolve("bin/java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Updated.class.getName(),
                copy.toString());
        assertThat(result.output()).isEqualTo("true 0");
    }

    /** Java finds its home by the real paths of a few files. Links do for the others. */
    private static Path copyOfJava(Path copy) throws IOException {
        Path home = Path.of(System.getProperty("java.home"));
        try (Stream<Path> files = Files.walk(home)) {
            for (Path file : files.toList()) {
                Path target = copy.resolve(home.relativize(file));
                if (Files.isDirectory(file) && !Files.isSymbolicLink(file)) Files.createDirectories(target);
                else if (List.of("java", "libjli.so", "libjvm.so")
                        .contains(file.getFileName().toString())) Files.copy(file, target);
                else Files.createSymbolicLink(target, file);
            }
        }
        return copy;
    }
}
