package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;

class PassingPoolTest {
    @TempDir
    Path temp;

    private Path left(String name, String file, Duration age) throws IOException {
        Path directory = temp.resolve("passing").resolve(name);
        Files.createDirectories(directory.resolve(file).getParent());
        Files.writeString(directory.resolve(file), "text");
        Files.setLastModifiedTime(directory, FileTime.from(Instant.now().minus(age)));
        return directory.resolve(file);
    }

    @Test
    void aSweepKeepsReplacedFilesForThirtyDaysAndWhatIsNotItsOwn() throws IOException {
        List<Path> replaced = new ArrayList<>();
        for (int hours = 1; hours <= 22; hours++)
            replaced.add(left("%08x".formatted(hours), "jobs/0a1b2c3d/replaced/result", Duration.ofHours(hours)));
        Files.setLastModifiedTime(
                replaced.get(21).getParent().getParent(),
                FileTime.from(Instant.now().minus(Duration.ofDays(31))));
        Path killed = left("aaaaaaaa", "owner.json", Duration.ofHours(1));
        Path starting = left("bbbbbbbb", "owner.json", Duration.ZERO);
        Path foreign = left("thoughts", "notes.txt", Duration.ofDays(9));

        PassingPool.sweep(Fixtures.homeIn(temp), temp.resolve("passing"));

        assertThat(replaced.subList(0, 21)).allMatch(Files::exists);
        assertThat(replaced.get(21)).doesNotExist();
        assertThat(killed.getParent()).doesNotExist();
        assertThat(List.of(starting, foreign)).allMatch(Files::exists);
    }
}
