package potluck.dialect;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.platform.settings.Spelling;

/** Reads the {@code #SBATCH} and {@code #POTLUCK} lines of a script. As for Slurm, they end at its first command. */
final class Directives {
    private static final Map<String, OptionTable> TABLES =
            Map.of("SBATCH", SlurmOptions.SBATCH, "POTLUCK", SlurmOptions.OWN);
    private static final Pattern DIRECTIVE = Pattern.compile("(?s)#(SBATCH|POTLUCK)(?![A-Za-z:])(.*)");
    // A comment of one word that an option follows.
    private static final Pattern LOOKS_LIKE_ONE = Pattern.compile("(?s)\\s*#(\\s*)([A-Za-z$]+):?\\s*\\p{Pd}.*");
    private static final Pattern WORD = Pattern.compile("\\G\\s*((?:\"[^\"]*\"|'[^']*'|\\\\.|[^\\s\"'#\\\\])++)");
    private static final Pattern QUOTED = Pattern.compile("\"([^\"]*)\"|'([^']*)'|\\\\(.)");
    private static final Pattern PASTED_SPACE = Pattern.compile("(?s)[^#\"']*[\\u00a0\\u2007\\u202f].*");
    private static final int MAX_TYPING_ERRORS = 2;

    private Directives() {}

    static void read(BatchScript script, Translation result) {
        List<String> lines = script.lines();
        Map<String, String> notices = new LinkedHashMap<>();
        boolean inHead = true;
        boolean hasOne = false;
        for (int i = 0; i < lines.size(); i++) {
            String line = inHead ? PastedText.spacesAndQuotes(lines.get(i)) : lines.get(i);
            String place = script.name() + ", line " + (i + 1);
            inHead &= line.isBlank() || line.stripLeading().startsWith("#");
            Matcher directive = DIRECTIVE.matcher(line);
            try {
                if (!directive.matches() && inHead) checkComment(line, place, notices);
                else if (directive.matches() && !inHead)
                    notices.putIfAbsent(
                            "late",
                            place + " comes after the first command, so it is only a comment, as it is for Slurm");
                else if (directive.matches())
                    follow(Objects.requireNonNull(TABLES.get(directive.group(1))), directive.group(2), result);
            } catch (BadOption e) {
                throw e.at(place + ": " + line.strip());
            }
            if (!inHead && PASTED_SPACE.matcher(lines.get(i)).matches())
                notices.putIfAbsent(
                        "pasted",
                        place
                                + " has a no-break space, as text from a page often does; a shell takes that for part of a word");
            hasOne |= inHead && directive.matches();
        }
        if (hasOne) notices.remove("foreign");
        result.notices.addAll(notices.values());
        if (script.runsInPlace())
            result.notices.add(
                    script.name()
                            + " looks for files beside itself, so the job runs it and not a copy; do not edit it until the job has ended");
    }

    private static void checkComment(String line, String place, Map<String, String> notices) {
        Matcher comment = LOOKS_LIKE_ONE.matcher(line);
        if (!comment.matches()) return;
        String word = comment.group(2);
        if (word.matches("PBS|BSUB|\\$"))
            notices.putIfAbsent(
                    "foreign", place + " is for another batch system; potluck reads only #SBATCH and #POTLUCK lines");
        for (String meant : TABLES.keySet()) {
            // Such a space is also how people turn a line off.
            if (!comment.group(1).isEmpty() && word.equals(meant))
                notices.putIfAbsent("spaced", place + " has a space after its #, so it is only a comment");
            else if (comment.group(1).isEmpty()
                    && Spelling.distance(word.toUpperCase(Locale.ROOT), meant) <= MAX_TYPING_ERRORS)
                throw BadOption.wrong(
                        "a directive begins with exactly #" + meant + ", at the very start of its line",
                        "mend it, or turn it off with ##");
        }
    }

    private static void follow(OptionTable table, String text, Translation result) {
        List<String> words = new ArrayList<>();
        int end = 0;
        for (Matcher word = WORD.matcher(text); word.find(); end = word.end())
            words.add(QUOTED.matcher(word.group(1)).replaceAll("$1$2$3"));
        if (!text.substring(end).matches("(?s)\\s*(#.*)?"))
            throw BadOption.wrong(
                    "a quote is not closed, or a backslash ends the line", "keep each directive on one line");
        List<String> rest = table.read(words, result);
        if (!rest.isEmpty())
            throw BadOption.wrong(
                    "'" + rest.get(0) + "' is neither an option nor its value",
                    "leave no space in a value or around =, and put # before a comment");
    }
}
