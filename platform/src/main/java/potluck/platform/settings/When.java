package potluck.platform.settings;

import java.time.Duration;
import java.time.LocalTime;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** When a volunteer lends the machine: always, while it is idle, or between two times of day. */
public record When(boolean onlyIdle, LocalTime from, LocalTime until) {
    public static final When ALWAYS = new When(false, LocalTime.MIDNIGHT, LocalTime.MIDNIGHT);

    public static When parse(String text) {
        if (text.equalsIgnoreCase("always")) return ALWAYS;
        if (text.equalsIgnoreCase("idle")) return new When(true, LocalTime.MIDNIGHT, LocalTime.MIDNIGHT);
        String time = "([01]?\\d|2[0-3]|24(?=:00)):([0-5]\\d)";
        Matcher hours = Pattern.compile(time + "\\s*-\\s*" + time).matcher(text);
        if (!hours.matches())
            throw new IllegalArgumentException("'" + text + "' is not always, idle, or hours such as 18:00-07:30");
        return new When(false, time(hours, 1), time(hours, 3));
    }

    private static LocalTime time(Matcher hours, int group) {
        return LocalTime.of(Integer.parseInt(hours.group(group)) % 24, Integer.parseInt(hours.group(group + 1)));
    }

    /** Hours that end before they begin run over midnight; equal ends mean all day. */
    public boolean includes(LocalTime time) {
        boolean begun = !time.isBefore(from);
        boolean ended = !time.isBefore(until);
        return from.isBefore(until) ? begun && !ended : begun || !ended;
    }

    /** Until its hours next end; empty if they never do. */
    public Optional<Duration> timeLeft(LocalTime time) {
        if (from.equals(until)) return Optional.empty();
        Duration left = Duration.between(time, until);
        return Optional.of(left.isNegative() ? left.plusDays(1) : left);
    }
}
