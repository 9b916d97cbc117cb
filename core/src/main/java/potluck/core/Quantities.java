package potluck.core;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Durations and sizes as people type them. Bad text is an {@link IllegalArgumentException} that says why. */
public final class Quantities {
    /** Of one node. */
    public static final int MAX_SLOTS = 4096;

    private static final String AMOUNT = "(?:(\\d{1,9}(?:\\.\\d{1,3})?) ?(?:%s) ?)?";
    private static final Pattern DURATION = Pattern.compile(
            Stream.of("d|days?", "h|hrs?|hours?", "m|mins?|minutes?", "s|secs?|seconds?", "ms")
                    .map(units -> AMOUNT.replace("%s", units))
                    .collect(Collectors.joining()),
            Pattern.CASE_INSENSITIVE);
    // Slurm's forms. Each has a group for days, hours, minutes and seconds.
    private static final List<Pattern> CLOCK_FORMS = List.of(
            Pattern.compile("()(?:(\\d{1,6}):)?(\\d{1,8}):([0-5]?\\d)"),
            Pattern.compile("(\\d{1,5})-(\\d{1,2})(?::([0-5]?\\d)(?::([0-5]?\\d))?)?"));
    private static final long[] UNIT_MILLIS = {86_400_000, 3_600_000, 60_000, 1000, 1};
    private static final String[] UNIT_NAMES = {"d", "h", "m", "s", "ms"};
    private static final String SIZE_UNITS = "KMGT";
    private static final Pattern SIZE =
            Pattern.compile("(\\d{1,6}(?:\\.\\d{1,3})?) ?([KMGT])(?:I?B)?", Pattern.CASE_INSENSITIVE);

    private Quantities() {}

    public static Duration duration(String text) {
        if (text.equals("0")) return Duration.ZERO;
        Matcher matcher = Stream.concat(Stream.of(DURATION), CLOCK_FORMS.stream())
                .map(form -> form.matcher(text))
                .filter(form -> !text.isEmpty() && form.matches())
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "'" + text + "' is not a duration with a unit, such as 90s, 5m, 1h30m or 1:30:00"));
        long millis = 0;
        for (int unit = 0; unit < matcher.groupCount(); unit++) {
            String number = matcher.group(unit + 1);
            if (number != null && !number.isEmpty())
                millis += Math.round(Double.parseDouble(number) * UNIT_MILLIS[unit]);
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
        int power = SIZE_UNITS.indexOf(matcher.group(2).toUpperCase(Locale.ROOT)) + 1;
        return (long) (Double.parseDouble(matcher.group(1)) * (1L << (10 * power)));
    }

    /** The form that {@link #size} reads, for an amount that somebody has typed: "300M", "1.5G". */
    public static String formatSize(long bytes) {
        int power = 1;
        // A larger unit is used only if it says the amount exactly, so that 1500M stays 1500M.
        for (int larger = 2; larger <= SIZE_UNITS.length(); larger++) {
            double unit = 1L << (10 * larger);
            if (bytes >= unit && (long) (Math.round(bytes / unit * 100) / 100.0 * unit) == bytes) power = larger;
        }
        if (power == 1 && bytes >= 1L << 20) power = 2;
        BigDecimal amount =
                BigDecimal.valueOf(bytes).divide(BigDecimal.valueOf(1L << (10 * power)), 3, RoundingMode.HALF_UP);
        return amount.stripTrailingZeros().toPlainString() + SIZE_UNITS.charAt(power - 1);
    }
}
