package potluck.share;

import java.io.InputStream;
import java.util.List;

/** Collects what a job's nodes wrote, and then puts it in the directory that the job was submitted from. */
public interface ResultMerger {
    /**
     * Reads exactly what one node's {@link ReceivedJob#sendResults} wrote. Calls for different nodes may overlap.
     *
     * @throws potluck.core.FailureException if the stream is cut or malformed, or the disk is full. The files that
     *     arrived whole are kept, and {@link #finish} has a notice about the rest.
     */
    void accept(String nodeName, InputStream in);

    /** Delivers the files, once, and returns what the user should be told, as printable lines with no prefix. */
    List<String> finish();
}
