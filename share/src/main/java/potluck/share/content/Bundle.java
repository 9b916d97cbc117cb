package potluck.share.content;

import java.io.Closeable;
import java.util.List;

/** A snapshot of some files, made by {@code Share.pack}. It stays in the cache at least until it is closed. */
public interface Bundle extends Closeable {
    long bytes();

    int fileCount();

    /** Of its files, sorted. */
    List<String> paths();

    /** The paths of the stores of secrets that were left out of its directories. */
    List<String> withheld();

    @Override
    void close();
}
