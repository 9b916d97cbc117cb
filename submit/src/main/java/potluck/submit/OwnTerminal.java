package potluck.submit;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.platform.host.Commands;
import potluck.protocol.local.TerminalStyle;

/** The style of this command's own streams. */
final class OwnTerminal {
    private static final Pattern SIZE = Pattern.compile("\\d+ (\\d{1,5})");

    private OwnTerminal() {}

    static TerminalStyle ofStdout() {
        return of(1);
    }

    static TerminalStyle ofStderr() {
        return of(2);
    }

    private static TerminalStyle of(int descriptor) {
        if (!RawTerminal.isTerminal(descriptor)) return TerminalStyle.PLAIN;
        return of(
                System.getenv(), Commands.run("stty", "-F", "/dev/tty", "size").output());
    }

    /** {@code size} is what {@code stty size} has printed. */
    static TerminalStyle of(Map<String, String> environment, String size) {
        Matcher columns = SIZE.matcher(size.strip());
        return TerminalStyle.ofTerminal(environment, columns.matches() ? Integer.parseInt(columns.group(1)) : 0);
    }
}
