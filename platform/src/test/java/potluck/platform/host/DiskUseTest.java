package potluck.platform.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskUseTest {
    @Test
    void aDeletedFileCountsOnceWhileItIsOpen(@TempDir Path directory) throws IOException {
        List<Long> self = List.of(ProcessHandle.current().pid());
        Path file = Files.write(directory.resolve("file"), new byte[70_000]);
        long before = DiskUse.ofUnlinked(self, directory);
        try (FileChannel one = FileChannel.open(file);
                FileChannel two = FileChannel.open(file)) {
            assertThat(DiskUse.ofUnlinked(self, directory)).isEqualTo(before);
            Files.delete(file);
            assertThat(DiskUse.ofUnlinked(self, directory) - before)
                    .isEqualTo(one.size())
                    .isEqualTo(two.size());
        }
        assertThat(DiskUse.ofUnlinked(self, directory)).isEqualTo(before);
    }
}
