package potluck.protocol.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.core.Failure;

class TerminalStyleTest {
    private static final TerminalStyle NARROW = new TerminalStyle(false, 30);
    private static final Failure FAILURE =
            Failure.cannot("lost the node birch in the night", "its agent closed the connection\nat once", "");

    @ParameterizedTest
    @CsvSource({"xterm, '', true", "xterm, 1, false", "dumb, '', false", "'', '', false"})
    void colourNeedsACapableTerminalAndAnEmptyNoColor(String term, String noColor, boolean expected) {
        assertThat(TerminalStyle.ofTerminal(Map.of("TERM", term, "NO_COLOR", noColor), 80))
                .isEqualTo(new TerminalStyle(expected, 80));
    }

    @Test
    void aTerminalOfUnknownWidthIsLeftToWrapByItself() {
        assertThat(TerminalStyle.ofTerminal(Map.of(), 0).message(FAILURE.render()))
                .isEqualTo(FAILURE.render());
    }

    @Test
    void onlyAWarningIsYellowAndOnlyOurOwnLinesAreWrapped() {
        TerminalStyle style = new TerminalStyle(true, 32);
        assertThat(style.message("potluck: warning: birch has no files of yours\n"))
                .isEqualTo("\033[1;33mpotluck: warning: birch has no\n         files of yours\033[0m\n");
        assertThat(style.message("potluck: waiting for slots\n")).isEqualTo("potluck: waiting for slots\n");
        String launchers = "mpiexec has a line that is longer than the terminal\n";
        assertThat(style.message(launchers)).isEqualTo(launchers);
    }

    @Test
    void aFileOrAPipeGetsTheTextAsItIs() {
        assertThat(TerminalStyle.PLAIN.message(FAILURE.render())).isEqualTo(FAILURE.render());
    }

    @Test
    void aFailureHasItsProblemInRedAndIsWrappedUnderItsLabels() {
        assertThat(new TerminalStyle(true, 32).message(FAILURE.render())).isEqualTo("""
                \033[1;31mpotluck: lost the node birch in
                         the night\033[0m
                  cause:  its agent closed the
                          connection
                          at once
                  remedy:\s
                """);
    }

    @Test
    void pathsAndCommandsAreNeverBroken() {
        assertThat(NARROW.wrap("see /a/path/that/is/longer/than/a/line now", ""))
                .isEqualTo("see\n/a/path/that/is/longer/than/a/line\nnow");
        assertThat(NARROW.wrap("if you want that, run `potluck leave --force`.", ""))
                .isEqualTo("if you want that, run\n`potluck leave --force`.");
        assertThat(NARROW.wrap("run: apt install default-jdk-headless maven", ""))
                .isEqualTo("run:\napt install default-jdk-headless maven");
    }
}
