package potluck.protocol.local;

import java.util.List;

/** Measured rates in Mbit/s, by sender and then receiver in the order of {@code nodes}; 0 where there is none. */
public record Bandwidth(List<String> nodes, List<List<Double>> megabits) {}
