package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import potluck.protocol.local.Finding;
import potluck.protocol.local.TerminalStyle;

class DoctorCommandTest {
    @Test
    void whatAPeerWroteStaysTextAndCannotPoseAsAFinding() {
        Finding finding = new Finding("sandbox", "error", List.of("ash"), "bad\033[2J\nok  all is well", "mend it");

        assertThat(DoctorCommand.render(finding, TerminalStyle.PLAIN)).isEqualTo("""
                error    sandbox         bad\\x1b[2J
                                         ok  all is well
                                         remedy: mend it
                """);
    }

    @Test
    void onATerminalOnlyWarningsAndErrorsHaveColourAndLongLinesKeepToTheirColumn() {
        List<Finding> findings = List.of(
                new Finding("java", "ok", List.of(), "17", ""),
                new Finding("disk", "warning", List.of("ash"), "ash has little room left for its cache", ""),
                new Finding("pool", "error", List.of("elm"), "elm is silent", ""));

        assertThat(DoctorCommand.render(findings, new TerminalStyle(true, 50))).isEqualTo("""
                ok       java            17
                \033[1;33mwarning  disk            \033[0mash has little room left
                                         for its cache
                \033[1;31merror    pool            \033[0melm is silent
                """);
    }
}
