package potluck.share.staging;

import java.io.Closeable;
import java.io.InputStream;
import java.io.OutputStream;

/** An authenticated stream to a peer. Closing it, from any thread, must end a read that is blocked. */
public interface SourceConnection extends Closeable {
    InputStream in();

    OutputStream out();
}
