package potluck.agent.settings;

/** The ports from {@code low} to {@code high}, both included. */
public record PortRange(int low, int high) {
    public PortRange {
        if (low < 1024 || high > 65535 || low > high) {
            throw new IllegalArgumentException(low + "-" + high + " is not a range of ports between 1024 and 65535");
        }
    }

    public static PortRange parse(String text) {
        Matcher ends = Pattern.compile("(\\d{1,5})\\s*[-:]\\s*(\\d{1,5})").matcher(text);
        if (!ends.matches()) throw new IllegalArgumentException("'" + text + "' is not a range such as 50000-50100");
        return new PortRange(Integer.parseInt(ends.group(1)), Integer.parseInt(ends.group(2)));
    }

    public int size() {
        return high - low + 1;
    }

    @Override
    public String toString() {
        return low + "-" + high;
    }
}
