package potluck.core.array;

/** One run of a task. {@code isRepeat} if it has run to its end before, and its files were then lost. */
public record ArrayTask(int number, int restarts, boolean isRepeat) {}
