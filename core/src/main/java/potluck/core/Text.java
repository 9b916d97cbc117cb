package potluck.core;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Turns values into words for people. */
public final class Text {
    private static final String[] UNITS = {"kB", "MB", "GB", "TB"};

    private Text() {}

    /** Spells out whatever a terminal would act on: control characters, and those that reverse text. */
    public static String printable(String text) {
        StringBuilder out = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            switch (Character.getType(c)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.SURROGATE,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR ->
                    out.append(String.format(c < 0x100 ? "\\x%02x" : "\\u%04x", c));
                default -> out.appendCodePoint(c);
            }
        }
        return out.toString();
    }

    /** "1 slot", "3 slots". */
    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    /** "512 B", "1.5 MB". */
    public static String size(long bytes) {
        if (bytes < 1000) return bytes + " B";
        double value = bytes / 1000.0;
        int unit = 0;
        while (value >= 999.95 && unit < UNITS.length - 1) {
            value /= 1000;
            unit++;
        }
        return String.format(Locale.ROOT, "%.1f %s", value, UNITS[unit]);
    }

    /** One word that {@code sh} reads back as exactly {@code text}. */
    public static String shellWord(String text) {
        boolean plain = !text.isEmpty();
        for (int i = 0; plain && i < text.length(); i++) {
            char c = text.charAt(i);
            plain = c < 0x80 && (Character.isLetterOrDigit(c) || "_-./:,+@%".indexOf(c) >= 0);
        }
        return plain ? text : "'" + text.replace("'", "'\\''") + "'";
    }

    /** A command as a person would type it. */
    public static String shellWords(List<String> words) {
        return words.stream().map(Text::shellWord).collect(Collectors.joining(" "));
    }
}
