package potluck.dialect;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Moments and spans as Slurm reads and writes them, in the time zone and the format of one user. */
final class SlurmTimes {
    private static final String STANDARD = "%Y-%m-%dT%H:%M:%S";
    // The signs of strftime that Java's formatter knows under the same letter.
    private static final Pattern SIGN = Pattern.compile("%([YymdeHMSIklsFTRDaAbBhjzZ])|%.?");
    private static final Pattern FROM_NOW = Pattern.compile("now(?:([+-]\\d{1,9})\\s*([a-z]*))?");
    private static final Pattern ISO_DAY = Pattern.compile("(\\d{4})-(\\d\\d?)-(\\d\\d?)");
    private static final Pattern SHORT_DAY = Pattern.compile("(\\d\\d?)[/.]?(\\d\\d)(?:[/.]?(\\d\\d))?(?![\\d:])");
    private static final Pattern TIME_OF_DAY =
            Pattern.compile("(\\d\\d?)(?=[:ap ])(?::(\\d\\d))?(?::(\\d\\d))?\\s*(am|pm)?");
    private static final Map<String, ChronoUnit> UNITS = Map.of(
            "", ChronoUnit.SECONDS,
            "second", ChronoUnit.SECONDS,
            "minute", ChronoUnit.MINUTES,
            "hour", ChronoUnit.HOURS,
            "day", ChronoUnit.DAYS,
            "week", ChronoUnit.WEEKS);
    private static final Map<String, Integer> HOURS = Map.of("midnight", 0, "noon", 12, "fika", 15, "teatime", 16);

    private final ZonedDateTime now;
    private final String format;

    SlurmTimes(long nowMillis, Map<String, String> environment) {
        String zone = environment.getOrDefault("TZ", "").replaceFirst("^:", "");
        now = Instant.ofEpochMilli(nowMillis)
                .atZone(ZoneId.getAvailableZoneIds().contains(zone) ? ZoneId.of(zone) : ZoneId.systemDefault());
        String wanted = environment.getOrDefault("SLURM_TIME_FORMAT", "");
        format = wanted.contains("%") ? wanted : STANDARD;
    }

    long nowMillis() {
        return now.toInstant().toEpochMilli();
    }

    /** {@code none} is what stands for null. */
    String moment(@Nullable Long millis, String none) {
        return millis == null ? none : written(millis, format);
    }

    /** Above a long listing. */
    String heading() {
        return written(nowMillis(), "%a %b %d %T %Y") + "\n";
    }

    private String written(long millis, String signs) {
        ZonedDateTime time = Instant.ofEpochMilli(millis).atZone(now.getZone());
        return SIGN.matcher(signs)
                .replaceAll(sign -> Matcher.quoteReplacement(
                        sign.group(1) != null
                                ? String.format(Locale.US, "%t" + sign.group(1), time)
                                : sign.group().replace("%%", "%")));
    }

    /** As {@code squeue} has it: 0:07, 1:02:03 or 2-01:02:03. */
    static String shortSpan(Duration span) {
        return span.toDays() > 0 ? fullSpan(span) : fullSpan(span).replaceFirst("^(00:)?0?(?=\\d+:)", "");
    }

    /** As {@code sacct} has it: 00:00:07 or 2-01:02:03. */
    static String fullSpan(Duration span) {
        return (span.toDays() > 0 ? span.toDays() + "-" : "")
                + String.format(
                        Locale.ROOT, "%02d:%02d:%02d", span.toHoursPart(), span.toMinutesPart(), span.toSecondsPart());
    }

    /** What names no day or year is the next such time if it {@code looksAhead}, and otherwise the last. Throws {@link BadOption}. */
    long parse(String text, boolean looksAhead) {
        try {
            return read(text.strip().toLowerCase(Locale.ROOT), looksAhead)
                    .toInstant()
                    .toEpochMilli();
        } catch (DateTimeException e) {
            throw BadOption.wrong(
                    "Invalid time specification: " + text,
                    "write it as 16:00, 2027-03-01, 2027-03-01T16:00, tomorrow or now+90minutes");
        }
    }

    private ZonedDateTime read(String text, boolean looksAhead) {
        Matcher offset = FROM_NOW.matcher(text);
        if (offset.matches()) {
            if (offset.group(1) == null) return now;
            ChronoUnit unit = UNITS.get(offset.group(2).replaceFirst("s$", ""));
            if (unit == null) throw new DateTimeException(text);
            return now.plus(Long.parseLong(offset.group(1)), unit);
        }
        Matcher iso = ISO_DAY.matcher(text);
        Matcher brief = SHORT_DAY.matcher(text);
        LocalDate today = now.toLocalDate();
        if (iso.lookingAt())
            return on(LocalDate.of(number(iso, 1), number(iso, 2), number(iso, 3)), text.substring(iso.end()));
        if (text.startsWith("today")) return on(today, text.substring("today".length()));
        if (text.startsWith("tomorrow")) return on(today.plusDays(1), text.substring("tomorrow".length()));
        if (!brief.lookingAt()) return nearest(today.atTime(timeOfDay(text)).atZone(now.getZone()), looksAhead);
        boolean hasYear = brief.group(3) != null;
        LocalDate day =
                LocalDate.of(hasYear ? 2000 + number(brief, 3) : today.getYear(), number(brief, 1), number(brief, 2));
        if (!hasYear && (looksAhead ? day.isBefore(today) : day.isAfter(today)))
            day = day.plusYears(looksAhead ? 1 : -1);
        return on(day, text.substring(brief.end()));
    }

    private ZonedDateTime nearest(ZonedDateTime today, boolean looksAhead) {
        return looksAhead && today.isBefore(now) ? today.plusDays(1) : today;
    }

    private ZonedDateTime on(LocalDate day, String rest) {
        return day.atTime(rest.isEmpty() ? LocalTime.MIDNIGHT : timeOfDay(rest.replaceFirst("^[-t ]", "")))
                .atZone(now.getZone());
    }

    private static LocalTime timeOfDay(String text) {
        if (HOURS.containsKey(text)) return LocalTime.of(HOURS.get(text), 0);
        Matcher time = TIME_OF_DAY.matcher(text);
        if (!time.matches()) throw new DateTimeException(text);
        int hour = time.group(4) == null
                ? number(time, 1)
                : number(time, 1) % 12 + (time.group(4).equals("pm") ? 12 : 0);
        return LocalTime.of(hour, number(time, 2), number(time, 3));
    }

    private static int number(Matcher found, int group) {
        return Integer.parseInt(Objects.requireNonNullElse(found.group(group), "0"));
    }
}
