package potluck.share.staging;

import java.io.IOException;

/** A node that may have a job's files. */
public interface Source {
    String name();

    /** A new connection, whose other end is given to that node's {@code Share.serve}. */
    SourceConnection open() throws IOException;
}
