package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.agent.pool.TestPool.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Code that travels as a copy, and that its user edits while an array runs. */
class ChangedCodeOnAPoolTest extends OnAPool {
    @ParameterizedTest
    @ValueSource(strings = {"./task.sh", "../task.sh"})
    void tasksThatStartAfterAnEditRunTheNewCode(String word) throws IOException {
        PoolNode ash = pool.add("ash", 0);
        pool.add("birch", 1);
        Path script = ash.directory.resolve(word);
        // These nodes have no sandbox, so a task sees the test's own files.
        String text =
                "#!/bin/sh\necho >%1$s/started; until [ -e %1$s/edited ]; do sleep 0.05; done; echo %2$s >result.$POTLUCK_TASK\n";
        Files.setAttribute(Files.writeString(script, text.formatted(ash.directory, "old")), "unix:mode", 0755);
        RunningCommand array = ash.start(List.of("--array", "1-3", word));
        eventually(() -> assertThat(ash.directory.resolve("started")).exists());

        FileTime time = Files.getLastModifiedTime(script);
        Files.setLastModifiedTime(Files.writeString(script, text.formatted(ash.directory, "new")), time);
        Files.createFile(ash.directory.resolve("edited"));

        array.exits(0);
        assertThat(ash.directory.resolve("result.1")).hasContent("old");
        assertThat(ash.directory.resolve("result.2")).hasContent("new");
        assertThat(ash.directory.resolve("result.3")).hasContent("new");
    }
}
