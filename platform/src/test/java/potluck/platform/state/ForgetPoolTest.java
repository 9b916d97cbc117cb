package potluck.platform.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;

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

    @Test
    void soDoReplacedFilesAndWhatIsKeptForOthersUntilTheyExpire(@TempDir Path temp) throws IOException {
        Home home = new Home(Map.of("POTLUCK_HOME", temp.toString()));
        Path original = Fixtures.put(home.jobsDir(), "0000000a/replaced/answer", "old");
        Path expired = Fixtures.put(home.jobsDir(), "0000000b/replaced/answer", "older");
        Files.setLastModifiedTime(
                home.jobsDir().resolve("0000000b"), FileTime.from(Instant.now().minus(Duration.ofDays(31))));
        Path forOthers = Fixtures.put(home.cacheDir(), "v1/kept/job/answer", "42");
        Path cached = Fixtures.put(home.cacheDir(), "v1/store/piece", "");

        assertThat(home.forgetPool()).containsExactly(home.jobsDir().resolve("0000000a"), forOthers.getParent());
        assertThat(List.of(original, forOthers)).allMatch(Files::exists);
        assertThat(List.of(expired, cached)).noneMatch(Files::exists);
    }
}
