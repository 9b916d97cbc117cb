package potluck.protocol.local;

import java.util.List;

/** One result of {@code doctor}. {@code status} is ok, warning or error; {@code nodes} are those to blame. */
public record Finding(String check, String status, List<String> nodes, String problem, String remedy) {}
