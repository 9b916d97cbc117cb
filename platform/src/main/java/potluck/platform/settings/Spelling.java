package potluck.platform.settings;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Guesses what a mistyped word was meant to be. */
public final class Spelling {
    private Spelling() {}

    public static String nearest(String word, Collection<String> choices) {
        String typed = word.toLowerCase(Locale.ROOT);
        return Collections.min(choices, Comparator.comparing(choice -> distance(typed, choice)));
    }

    /** How many letters must be added, removed or changed. */
    public static int distance(String one, String other) {
        return LevenshteinDistance.getDefaultInstance().apply(one, other);
    }
}
