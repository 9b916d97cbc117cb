package potluck.platform;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FullDiskTest {
    @Test
    void itIsKnownHoweverTheFileIsWritten() {
        assertThatThrownBy(() -> {
                    try (OutputStream out = new java.io.FileOutputStream("/dev/full")) {
                        out.write(0);
                    }
                })
                .matches(FullDisk::caused)
                .matches(error -> FullDisk.caused(new UncheckedIOException((IOException) error)));
    }

    @Test
    void aFilesNameIsNotTakenForIt(@TempDir Path temp) {
        assertThatThrownBy(() -> Files.readAllBytes(temp.resolve("(No space left on device)")))
                .matches(error -> !FullDisk.caused(error));
    }
}
