package potluck.share.pieces;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;

/** A node that may have pieces of a job's files. */
public interface Source {
    /** An authenticated stream to a source. Closing {@code end}, from any thread, fails a read that is blocked. */
    record Connection(InputStream in, OutputStream out, Closeable end) {}

    String name();

    /**
     * Makes a new connection, whose other end is given to that node's {@link PieceServer#serve}. A read from it fails when
     * its thread is interrupted, and after {@code silence} without a byte, unless that is zero.
     */
    Connection open(Duration silence) throws IOException;

    /** Whether it takes a new connection to another machine, which costs more than a small file does. */
    boolean needsConnecting();
}
