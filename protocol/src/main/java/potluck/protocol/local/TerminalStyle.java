package potluck.protocol.local;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Colours and wraps text for a person at a terminal. Text for a file or a pipe stays as it is, so that scripts can
 * search it. With 0 {@code columns}, nothing is wrapped.
 */
public record TerminalStyle(boolean hasColour, int columns) {
    public static final TerminalStyle PLAIN = new TerminalStyle(false, 0);

    /** Any narrower, and the terminal's own wrapping is easier to read. */
    private static final int LEAST_COLUMNS_OF_TEXT = 20;

    private static final String PREFIX = "potluck: ";
    private static final String FAILURE_INDENT = " ".repeat("  remedy: ".length());

    /** A command counts as one word, since it could not be pasted with a line break in it. */
    private static final Pattern WORD = Pattern.compile("( *)((?:(?<=run: )|(?<=it: )|(?=sudo )).+|(?:`[^`]*`|\\S)+)");

    public static TerminalStyle ofTerminal(Map<String, String> environment, int columns) {
        return new TerminalStyle(
                environment.getOrDefault("NO_COLOR", "").isEmpty()
                        && !environment.getOrDefault("TERM", "").matches("|dumb"),
                columns);
    }

    public String error(String text) {
        return coloured("1;31", text);
    }

    public String warning(String text) {
        return coloured("1;33", text);
    }

    private String coloured(String code, String text) {
        return hasColour ? "\033[" + code + "m" + text + "\033[0m" : text;
    }

    /** Takes whole lines of potluck's own, such as those of {@code Failure.render}. Any other text stays as it is. */
    public String message(String text) {
        if (equals(PLAIN) || !text.startsWith(PREFIX) || !text.endsWith("\n")) return text;
        int end = text.indexOf('\n');
        String first = wrapAfterLabel(text.substring(0, end), PREFIX.length());
        String rest = text.substring(end + 1);
        if (!rest.startsWith("  cause:  "))
            return (text.startsWith(PREFIX + "warning: ") ? warning(first) : first) + "\n" + rest;
        return error(first) + "\n"
                + rest.lines()
                        .map(line -> wrapAfterLabel(line, FAILURE_INDENT.length()) + "\n")
                        .collect(Collectors.joining());
    }

    private String wrapAfterLabel(String line, int labelLength) {
        if (line.length() <= labelLength) return line;
        return line.substring(0, labelLength) + wrap(line.substring(labelLength), " ".repeat(labelLength));
    }

    /** Breaks one line between words. It begins as far from the margin as {@code indent}, which the others get. */
    public String wrap(String line, String indent) {
        int room = columns - indent.length();
        if (room < LEAST_COLUMNS_OF_TEXT) return line;
        StringBuilder text = new StringBuilder();
        int used = 0;
        for (Matcher word = WORD.matcher(line); word.find(); ) {
            if (used > 0 && used + word.group().length() > room) {
                text.append('\n').append(indent).append(word.group(2));
                used = word.group(2).length();
            } else {
                text.append(word.group());
                used += word.group().length();
            }
        }
        return text.toString();
    }
}
