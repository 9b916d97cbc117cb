package potluck.mpi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.platform.host.Commands;
import potluck.protocol.process.ProcessSpec;

/**
 * The files that a job's processes have, as its submitter can look at them: the user's own, and this machine's system or an image in its place.
 * Paths are absolute, and links are followed.
 */
public interface SystemRoot {

    /** Starts a process, and gives its status. */
    interface Starter {
        int run(ProcessSpec process) throws IOException;
    }

    /** That of its image. It is empty for this machine's own. */
    String id();

    /** What its image puts in the top directory, by path. The value is where a link leads, and otherwise empty. */
    Map<String, String> tops();

    /** Whether that path is its image's, and not this machine's. */
    boolean holds(Path path);

    /** Whether it is this machine's own, with all that is run there confined. */
    default boolean isOwnButConfined() {
        return false;
    }

    /** The path itself, if nothing is there. */
    Path real(Path path);

    boolean exists(Path path);

    boolean isFile(Path path);

    boolean isDirectory(Path path);

    boolean isExecutable(Path path);

    /** It is another once the file has changed. */
    Object stamp(Path path);

    InputStream open(Path file) throws IOException;

    /** In order, or none. */
    List<Path> list(Path directory);

    /** Runs a helper that prints little. Of the user's files it needs only code, and changes none outside {@code writable}. */
    Commands.Result run(ProcessSpec process, @Nullable Path writable, Duration deadline);

    /** The same for one that {@code starter} is to run. {@code warn} hears of a file that it was refused. */
    int run(ProcessSpec process, Path writable, Starter starter, Consumer<String> warn) throws IOException;

    /** It sees only {@code variables}, over a plain locale and search path. */
    default Commands.Result run(List<String> words, Map<String, String> variables) {
        return run(helper(words, variables).build(), null, Commands.DEADLINE);
    }

    static ProcessSpec.Builder helper(List<String> words, Map<String, String> variables) {
        return ProcessSpec.of(words).variables(Commands.plainEnvironment()).variables(variables);
    }

    /** The first bytes of a regular file; none of anything else, since reading a pipe could block. */
    default byte[] head(Path file, int length) {
        if (!isFile(file)) return new byte[0];
        try (InputStream in = open(file)) {
            return in.readNBytes(length);
        } catch (IOException e) {
            return new byte[0];
        }
    }

    /** The same as text, with a character for each byte. */
    default String text(Path file, int length) {
        return new String(head(file, length), ISO_8859_1);
    }

    default boolean isProgram(Path file) {
        return isFile(file) && isExecutable(file);
    }

    /** Looks only in the absolute directories of {@code searchPath}. */
    default Optional<Path> find(String name, String searchPath) {
        return Commands.places(name, searchPath).filter(this::isProgram).findFirst();
    }
}
