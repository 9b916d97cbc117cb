package potluck.share.results;

import java.io.IOException;
import java.io.InputStream;

/** Takes what a job created or changed in one directory. Paths are relative to that directory. */
public interface ChangeSink {
    /** Must read {@code content} to its end, which comes after at most {@code size} bytes. */
    void file(String path, long size, InputStream content) throws IOException;

    void link(String path, String target) throws IOException;

    /** A new directory with nothing in it. */
    void emptyDirectory(String path) throws IOException;

    /** Something that cannot come back. */
    void omitted(String path, String reason) throws IOException;
}
