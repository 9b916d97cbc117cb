package potluck.agent;

/**
 * What a node remembers of itself between starts.
 *
 * @param wantedName the name it asked for, when it got {@code name}
 */
record NodeMemory(String wantedName, String name, long seniority, int port, boolean paused) {}
