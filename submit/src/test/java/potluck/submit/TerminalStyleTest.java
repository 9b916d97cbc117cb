package potluck.submit;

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
        assertThat(TerminalStyle.ofTerminal(Map.of("TERM", term, "NO_COLOR", noColor), "24 80\n"))
                .isEqualTo(new TerminalStyle(expected, 80));
    }

    @Test
    void aTerminalOfUnknownWidthIsLeftToWrapByItself() {
        assertThat(TerminalStyle.ofTerminal(Map.of(), "stty: /dev/tty: No such device or address"))
                .isEqualTo(TerminalStyle.PLAIN);
    }

    @Test
    void aFileOrAPipeGetsTheTextAsItIs() {
        assertThat(TerminalStyle.ofStderr().failure(FAILURE.render())).isEqualTo(FAILURE.render());
    }

    @Test
    void aFailureHasItsProblemInRedAndIsWrappedUnderItsLabels() {
        assertThat(new TerminalStyle(true, 32).failure(FAILURE.render())).isEqualTo("""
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
