package potluck.share;

/** Told, on the receiving thread and at most about twenty times a second, how much of a job's files is here. */
@FunctionalInterface
public interface Progress {
    void update(long doneBytes, long totalBytes);
}
