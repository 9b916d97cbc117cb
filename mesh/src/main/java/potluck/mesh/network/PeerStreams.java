package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import potluck.core.NodeId;

/** Opens and accepts streams between this node and the other members. */
public interface PeerStreams {
    /** Serves a stream on a thread of its own. The stream is closed afterwards, and an {@link IOException} is expected. */
    interface Handler {
        void serve(PeerStream stream) throws IOException, InterruptedException;
    }

    /** Blocks only if there is no circuit to {@code node} yet. It may be this node itself. */
    PeerStream open(NodeId node, Purpose purpose) throws IOException;

    void serve(Purpose purpose, Handler handler);

    /** Until the result is closed, streams wait at least so long for a peer that is out of reach. */
    Closeable bePatient(long millis);
}
