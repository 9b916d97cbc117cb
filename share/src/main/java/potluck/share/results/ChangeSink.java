package potluck.share.results;

import java.io.IOException;
import java.io.InputStream;

/** Takes what a job created or changed in one directory. Paths are relative to that directory. */
public interface ChangeSink {
    /** {@code content} has {@code size} bytes, unless the file is changing. */
    void file(String path, long size, InputStream content) throws IOException;

    void link(String path, String target) throws IOException;

    /** A new directory with nothing in it. */
    void emptyDirectory(String path) throws IOException;

    /** Something that holds data, and cannot come back. */
    void leftBehind(String path, String reason) throws IOException;

    /** Something that holds no data, such as a socket. */
    void omitted(String path, String reason) throws IOException;

    void remark(String path, Remark remark) throws IOException;
}
