package potluck.share;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import potluck.share.content.Disk;
import potluck.share.content.Pulse;
import potluck.share.results.Baseline;
import potluck.share.results.ResultStream;

/** What a job wrote on this worker, and its submitter has not acknowledged. */
public final class OwedResults {
    private final Path note;
    private final Path directory;

    OwedResults(Path note, Path directory) {
        this.note = note;
        this.directory = directory;
    }

    public Path directory() {
        return directory;
    }

    /** As it was given to {@link ReceivedJob#label}. */
    public String label() throws IOException {
        return JobNote.read(note).label();
    }

    public void send(OutputStream out) throws IOException {
        ResultStream stream = new ResultStream(out);
        Baseline.ofShared(directory, JobNote.read(note).work()).reportChanges(stream, Pulse.NONE);
        stream.end();
    }

    public void delete() {
        Disk.deleteQuietly(note);
        Disk.deleteQuietly(directory);
    }
}
