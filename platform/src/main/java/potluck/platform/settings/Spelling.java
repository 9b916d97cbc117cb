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
        return Collections.min(
                choices,
                Comparator.comparing(
                        choice -> LevenshteinDistance.getDefaultInstance().apply(typed, choice)));
    }
}
