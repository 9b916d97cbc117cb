package potluck.share.results;

import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import potluck.core.Failure;

/** Collects what a job's nodes wrote, and then puts it in the directory that the job was submitted from. */
public interface ResultMerger {
    /**
     * Reads exactly what one node's {@code ReceivedJob.sendResults} wrote. Calls for different nodes may overlap.
     *
     * @param keptAt where the node keeps its copy unless it is told that all is stored
     * @return whether all that the node wrote is stored on this machine, so that it may delete its copy
     * @throws potluck.core.FailureException if the stream is cut or malformed. The files that arrived whole are kept,
     *     and {@link #finish} has a notice about the rest.
     */
    boolean accept(String nodeName, String keptAt, InputStream in);

    /** Delivers the files, once, and returns what the user should be told, as printable lines with no prefix. */
    List<String> finish();

    /** In place of {@link #finish}, if the job will run again: sets every file aside, so that it starts on none. */
    List<String> setAside();

    /** After either of those: why some results are not in the user's directory, and where they are. */
    Optional<Failure> shortfall();
}
