package potluck.share;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A Python process that does what a test tells it, one line at a time. It is in a process namespace of its own, as in a sandbox. */
final class TestRank implements Closeable {
    private static final String LOOP = """
            import fcntl, mmap, os, socket, sqlite3, struct, subprocess, sys, time
            os.chdir(sys.argv[1])
            for line in sys.stdin:
                said = 'ok'
                try: exec(line.replace('\\\\n', '\\n'))
                except Exception as error: said = repr(error)
                print(said, flush=True)
            """;

    private final Process process;
    private final Writer commands;
    private final BufferedReader answers;

    /** {@code before} is a command that leads to the mount namespace which has {@code directory}. */
    TestRank(List<String> before, String directory) throws IOException {
        List<String> words = new ArrayList<>(before);
        words.addAll(List.of("unshare", "-rpf", "--kill-child", "/usr/bin/python3", "-c", LOOP, directory));
        process = new ProcessBuilder(words)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        commands = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    /** Gives what the code has put into {@code said}, or "ok", or its exception, or "died". */
    String tries(String code) throws IOException {
        commands.write(code.replace("\n", "\\n") + "\n");
        commands.flush();
        return Objects.requireNonNullElse(answers.readLine(), "died");
    }

    void does(String code) throws IOException {
        assertThat(tries(code)).as(code).isEqualTo("ok");
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
