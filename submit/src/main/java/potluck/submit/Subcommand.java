package potluck.submit;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Option;
import potluck.core.Text;
import potluck.platform.Json;
import potluck.platform.state.Home;
import potluck.protocol.local.TerminalStyle;

/** What every command has: its help, its home, and its agent. */
abstract class Subcommand implements Callable<Integer> {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            order = 1000,
            description = "Show this help.")
    boolean help;

    final Home home = Home.current();
    final AgentClient agent = new AgentClient(home);

    /** Says something to the person, apart from the command's result. */
    static void tell(String text) {
        text.lines().forEach(line -> System.err.println(Text.printable(line)));
    }

    /** As {@link #tell}, for what must not be overlooked. */
    static void warn(String text) {
        TerminalStyle style = OwnTerminal.ofStderr();
        ("potluck: " + text)
                .lines()
                .forEach(line -> System.err.println(style.warning(style.wrap(Text.printable(line), "  "))));
    }

    static String minuteOf(long millis) {
        return DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm", Locale.ROOT)
                .withZone(ZoneId.systemDefault())
                .format(Instant.ofEpochMilli(millis));
    }

    static int printJson(Object value) {
        System.out.println(Json.pretty(value));
        return 0;
    }
}
