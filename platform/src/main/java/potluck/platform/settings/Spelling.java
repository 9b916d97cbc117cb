package potluck.platform.settings;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.IntStream;

/** Guesses what a mistyped word was meant to be. */
public final class Spelling {
    private Spelling() {}

    public static String nearest(String word, Collection<String> choices) {
        String typed = word.toLowerCase(Locale.ROOT);
        return Collections.min(choices, Comparator.comparingInt(choice -> distance(typed, choice)));
    }

    /** The fewest letters to add, drop or change. */
    private static int distance(String one, String other) {
        int[] row = IntStream.rangeClosed(0, other.length()).toArray();
        for (int i = 1; i <= one.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= other.length(); j++) {
                int changed = diagonal + (one.charAt(i - 1) == other.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(changed, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[other.length()];
    }
}
