package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import potluck.protocol.local.Finding;

class DoctorCommandTest {
    @Test
    void whatAPeerWroteStaysTextAndCannotPoseAsAFinding() {
        Finding finding = new Finding("sandbox", "error", List.of("ash"), "bad\033[2J\nok  all is well", "mend it");

        assertThat(DoctorCommand.render(finding)).isEqualTo("""
                error    sandbox         bad\\x1b[2J
                                         ok  all is well
                                         remedy: mend it
                """);
    }
}
