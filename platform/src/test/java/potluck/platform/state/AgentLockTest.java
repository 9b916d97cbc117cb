package potluck.platform.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;
import potluck.platform.host.Commands;

class AgentLockTest {
    @Test
    void systemdsCleanerOfOldFilesLeavesTheLock(@TempDir Path temp) throws IOException {
        Home home = new Home(Map.of(
                "POTLUCK_HOME",
                temp.resolve("home").toString(),
                "POTLUCK_RUNTIME_DIR",
                temp.resolve("run").toString()));
        Path rule = Fixtures.put(temp, "age.conf", "e " + temp.resolve("run") + " - - - 0\n");
        try (FileChannel lock = AgentLock.acquire(home)) {
            Path other = Fixtures.put(home.runtimeDir(), "other", "");

            assertThat(Commands.run("systemd-tmpfiles", "--clean", rule.toString())
                            .succeeded())
                    .isTrue();
            assertThat(other).doesNotExist();
            assertThat(home.runtimeDir().resolve("lock")).exists();
        }
    }
}
