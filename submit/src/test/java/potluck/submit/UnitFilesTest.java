package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnitFilesTest {
    @ParameterizedTest
    @ValueSource(strings = {"src/main/dist/systemd/potluck.service", "../packaging/debian/potluck.service"})
    void jobsYieldToPeoplesOwnProgramsAndMayLockMemory(String unit) throws IOException {
        List<String> lines = Files.readAllLines(Path.of(unit));

        assertThat(lines.subList(lines.indexOf("[Service]"), lines.indexOf("[Install]")))
                .contains("Slice=-.slice", "CPUWeight=10", "LimitMEMLOCK=infinity");
    }
}
