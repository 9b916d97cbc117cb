package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.core.Failure;
import potluck.protocol.local.TerminalStyle;

class OwnTerminalTest {
    @Test
    void theWidthIsTheSecondNumberOfStty() {
        assertThat(OwnTerminal.of(Map.of("TERM", "xterm"), "24 80\n")).isEqualTo(new TerminalStyle(true, 80));
    }

    @Test
    void aTerminalOfUnknownWidthIsLeftToWrapByItself() {
        assertThat(OwnTerminal.of(Map.of(), "stty: /dev/tty: No such device or address"))
                .isEqualTo(TerminalStyle.PLAIN);
    }

    @Test
    void aFileOrAPipeGetsTheTextAsItIs() {
        String failure = Failure.cannot("lost the node birch", "its agent closed the connection", "try again")
                .render();
        assertThat(OwnTerminal.ofStderr().message(failure)).isEqualTo(failure);
    }
}
