package potluck.platform;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;

class RawPathsTest {
    @ParameterizedTest
    @ValueSource(strings = {"", "plain", "caf\udce9", "/a b/caf\udce9+%41/é", "../\udcff/./x", "\uFFFD", "tmp/\udc80"})
    void aPathKeepsItsBytes(String text) {
        assertThat(RawPaths.text(RawPaths.of(text))).isEqualTo(text);
    }

    @Test
    void theKernelGetsThoseBytes(@TempDir Path temp) throws IOException {
        Files.createDirectory(RawPaths.resolve(temp, "caf\udce9"));

        assertThat(Commands.run("ls", "-b", temp.toString()).output()).isEqualTo("caf\\351");
        assertThat(RawPaths.text(SystemFiles.list(temp).get(0))).isEqualTo(temp + "/caf\udce9");
    }
}
