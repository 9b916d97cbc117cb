package potluck.dialect;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Mends what typesetting does to a command that is then copied from a page or a PDF. */
final class PastedText {
    private static final String DASH = "[\\p{Pd}\\u2212]";
    private static final Pattern OPTION = Pattern.compile("(?s)(" + DASH + "+)([^=]*)(.*)");

    private PastedText() {}

    static String dashes(String text) {
        return text.replaceAll(DASH, "-");
    }

    /** One long dash may stand for one hyphen or for two, which the length of the name decides. */
    static String option(String word) {
        Matcher option = OPTION.matcher(word);
        if (!option.matches()) return word;
        if (option.group(1).equals("-")) return word;
        boolean isShort = option.group(1).length() == 1 && option.group(2).matches("[A-Za-z](\\d.*)?|np");
        return (isShort ? "-" : "--") + dashes(option.group(2)) + option.group(3);
    }

    static String spacesAndQuotes(String line) {
        return line.replaceAll("\\p{Zs}", " ")
                .replaceAll("\\p{Cf}", "")
                .replaceAll("[\\u201c\\u201d]", "\"")
                .replaceAll("[\\u2018\\u2019]", "'");
    }
}
