package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.Json;
import potluck.protocol.Frame;
import potluck.protocol.job.JobProtocol;

/** The worker's end of {@link JobProtocol} for one job. */
final class SubmitterLink implements Closeable {
    private final PeerStreams streams;
    private final PeerStream control;
    private final Attempt attempt;
    private final List<PeerStream> opened = new ArrayList<>();
    private boolean closed;

    SubmitterLink(PeerStreams streams, PeerStream control, Attempt attempt) {
        this.streams = streams;
        this.control = control;
        this.attempt = attempt;
    }

    NodeId node() {
        return control.peer().node();
    }

    String address() {
        return control.remoteAddress();
    }

    /** Fails once either side has closed. */
    Frame read() throws IOException {
        return control.frames().read();
    }

    /** The submitter always reads these, so this does not wait for its user. */
    void send(JobProtocol.FromWorker message) {
        write(JobProtocol.MESSAGE, Json.write(message));
    }

    void showLife() {
        write(JobProtocol.ALIVE, new byte[0]);
    }

    private void write(char kind, byte[] payload) {
        try {
            control.frames().write(kind, payload);
        } catch (IOException e) {
            // The reader finds the same, and ends the job.
        }
    }

    PeerStream open(Purpose purpose, int step) throws IOException {
        return open(purpose, step, 0);
    }

    PeerStream open(Purpose purpose, int step, long firstFrame) throws IOException {
        return open(purpose, new JobProtocol.StreamHeader(attempt, step, firstFrame, false));
    }

    /** For a command of that allocation's script. The caller closes it. */
    PeerStream openCommand(Attempt allocation) throws IOException {
        PeerStream stream = streams.open(node(), Purpose.SCRIPT_COMMAND);
        stream.frames().write(JobProtocol.MESSAGE, Json.write(allocation));
        return stream;
    }

    PeerStream openWorkspace(boolean resumes) throws IOException {
        return open(Purpose.WORKSPACE, new JobProtocol.StreamHeader(attempt, 0, 0, resumes));
    }

    private PeerStream open(Purpose purpose, JobProtocol.StreamHeader header) throws IOException {
        PeerStream stream = streams.open(node(), purpose);
        synchronized (this) {
            if (closed) stream.close();
            else opened.add(stream);
        }
        stream.frames().write(JobProtocol.MESSAGE, Json.write(header));
        return stream;
    }

    /** Also frees whoever is blocked on one of its streams. */
    @Override
    public synchronized void close() {
        closed = true;
        opened.forEach(PeerStream::close);
        control.close();
    }
}
