package potluck.core;

/** How a launcher or its daemon ended, with the first of what it printed. */
public record Ending(WaitStatus status, String words) {}
