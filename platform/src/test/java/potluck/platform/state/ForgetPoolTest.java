package potluck.platform.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ForgetPoolTest {
    @Test
    void theOnlyCopyOfAResultOutlivesThePool(@TempDir Path temp) throws IOException {
        Home home = new Home(Map.of("POTLUCK_HOME", temp.toString()));
        Path delivered = Files.createDirectories(home.jobsDir().resolve("0000000a"));
        Path stuck = home.jobsDir().resolve("0000000b");
        Path result = Files.writeString(
                Files.createDirectories(stuck.resolve(JobDirectories.UNDELIVERED))
                        .resolve("answer"),
                "42");

        assertThat(home.forgetPool()).containsExactly(stuck);
        assertThat(result).hasContent("42");
        assertThat(delivered).doesNotExist();
    }
}
