package potluck.share.staging;

/** Told, on the receiving thread and at most about twenty times a second, how much of a job's files is here. */
@FunctionalInterface
public interface FetchProgress {
    void update(long doneBytes, long totalBytes);
}
