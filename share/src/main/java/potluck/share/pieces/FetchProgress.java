package potluck.share.pieces;

/** Hears after each piece, on the receiving thread, how much of a job's files is here. */
@FunctionalInterface
public interface FetchProgress {
    void update(long doneBytes, long totalBytes);
}
