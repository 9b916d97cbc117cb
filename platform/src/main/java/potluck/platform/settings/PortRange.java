package potluck.platform.settings;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The ports from {@code low} to {@code high}, both included. */
public record PortRange(int low, int high) {
    private static final int LEAST_PORTS = 8;

    public PortRange {
        if (low < 1024 || high > 65535 || low > high) {
            throw new IllegalArgumentException(low + "-" + high + " is not a range of ports between 1024 and 65535");
        }
    }

    public static PortRange parse(String text) {
        Matcher ends = Pattern.compile("(\\d{1,5})\\s*[-:]\\s*(\\d{1,5})").matcher(text);
        if (!ends.matches()) throw new IllegalArgumentException("'" + text + "' is not a range such as 50000-50100");
        PortRange range = new PortRange(Integer.parseInt(ends.group(1)), Integer.parseInt(ends.group(2)));
        if (range.size() < LEAST_PORTS)
            throw new IllegalArgumentException(range + " is too narrow: jobs need at least " + LEAST_PORTS
                    + " ports, and better three for each slot");
        return range;
    }

    /** Launchers get the top quarter, so that one job's ranks cannot take the port that another's launcher was given. */
    public PortRange forLaunchers() {
        return new PortRange(high - size() / 4, high);
    }

    public PortRange forRanks() {
        return new PortRange(low, Math.max(low, forLaunchers().low - 1));
    }

    public int size() {
        return high - low + 1;
    }

    @Override
    public String toString() {
        return low + "-" + high;
    }
}
