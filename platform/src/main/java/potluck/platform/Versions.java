package potluck.platform;

import java.util.Arrays;
import java.util.regex.Pattern;

/** Version numbers such as 2.36 or 0.1.0. */
public final class Versions {
    private static final Pattern NUMBER = Pattern.compile("\\d{1,6}");

    private Versions() {}

    /** Number by number, so that 2.9 comes before 2.36. */
    public static int compare(String one, String other) {
        return Arrays.compare(numbers(one), numbers(other));
    }

    private static int[] numbers(String version) {
        return NUMBER.matcher(version)
                .results()
                .mapToInt(part -> Integer.parseInt(part.group()))
                .toArray();
    }
}
