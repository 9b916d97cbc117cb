package potluck.protocol.spec;

import java.time.Duration;

/** The warning that a job gets before its time runs out. With {@code toScript}, the script gets it in place of the ranks. */
public record CheckpointSignal(int number, Duration before, boolean toScript) {}
