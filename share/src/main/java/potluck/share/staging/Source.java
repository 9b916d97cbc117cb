package potluck.share.staging;

import java.io.IOException;

/** A node that may have a job's files. */
public interface Source {
    String name();

    /** A new connection, whose other end is given to that node's {@code Share.serve}. */
    SourceConnection open() throws IOException;

    /** Whether it takes a new connection to another machine, which costs more than a small file does. */
    default boolean needsConnecting() {
        return false;
    }
}
