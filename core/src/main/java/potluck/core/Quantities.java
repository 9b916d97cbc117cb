package potluck.core;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations and sizes as people type them. Bad text is an {@link IllegalArgumentException} that says why. */
public final class Quantities {
    /** Of one node. */
    public static final int MAX_SLOTS = 4096;

    private static final Pattern DURATION =
            Pattern.compile("(?:(\\d{1,5})d)?(?:(\\d{1,6})h)?(?:(\\d{1,8})m)?(?:(\\d{1,9})s)?(?:(\\d{1,9})ms)?");
    private static final long[] UNIT_MILLIS = {86_400_000, 3_600_000, 60_000, 1000, 1};
    private static final String[] UNIT_NAMES = {"d", "h", "m", "s", "ms"};
    private static final Pattern SIZE =
            Pattern.compile("(\\d{1,6}(?:\\.\\d{1,3})?) ?([KMGT])(?:I?B)?", Pattern.CASE_INSENSITIVE);

    private Quantities() {}

    public static Duration duration(String text) {
        if (text.equals("0")) return Duration.ZERO;
        Matcher matcher = DURATION.matcher(text);
        if (text.isEmpty() || !matcher.matches()) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not a duration with a unit, such as 90s, 5m or 1h30m");
        }
        long millis = 0;
        for (int unit = 0; unit < UNIT_MILLIS.length; unit++) {
            String number = matcher.group(unit + 1);
            if (number != null) millis += Long.parseLong(number) * UNIT_MILLIS[unit];
        }
        return Duration.ofMillis(millis);
    }

    /** The form that {@link #duration} reads. */
    public static String format(Duration duration) {
        StringBuilder text = new StringBuilder();
        long left = duration.toMillis();
        for (int unit = 0; unit < UNIT_MILLIS.length; unit++) {
            if (left >= UNIT_MILLIS[unit]) text.append(left / UNIT_MILLIS[unit]).append(UNIT_NAMES[unit]);
            left %= UNIT_MILLIS[unit];
        }
        return text.isEmpty() ? "0s" : text.toString();
    }

    /** Bytes. Each unit is 1024 of the one before. */
    public static long size(String text) {
        Matcher matcher = SIZE.matcher(text);
        if (!matcher.matches() || Double.parseDouble(matcher.group(1)) == 0) {
            throw new IllegalArgumentException("'" + text + "' is not a size with a unit, such as 512M or 4G");
        }
        int power = "KMGT".indexOf(matcher.group(2).toUpperCase(Locale.ROOT)) + 1;
        return (long) (Double.parseDouble(matcher.group(1)) * (1L << (10 * power)));
    }
}
