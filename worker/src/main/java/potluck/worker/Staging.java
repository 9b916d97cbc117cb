package potluck.worker;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import potluck.core.NodeId;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.share.ReceivedJob;
import potluck.share.Share;
import potluck.share.content.JobTicket;
import potluck.share.pieces.FetchProgress;
import potluck.share.pieces.Source;

/** Connects the share to the network: pieces of files and of software travel on streams of their own. */
public final class Staging {
    private final PeerStreams streams;
    private final Roster roster;
    private final Share share;

    public Staging(PeerStreams streams, Roster roster, Share share) {
        this.streams = streams;
        this.roster = roster;
        this.share = share;
        streams.serve(Purpose.PIECES, stream -> share.serve(stream.in(), stream.out()));
    }

    /** Blocks until the job's files are here. {@code sources} are nearest first, and end with the submitter. */
    ReceivedJob receive(JobTicket ticket, String submitterAddress, List<NodeId> sources, FetchProgress progress) {
        // An NFSv4 server would take two machines with one hostname for one client.
        return share.receive(ticket, roster.namesake().isEmpty() ? submitterAddress : "", sources(sources), progress);
    }

    List<Source> sources(List<NodeId> nodes) {
        return nodes.stream()
                .map(node -> sourceAt(node, node.equals(nodes.get(nodes.size() - 1))))
                .toList();
    }

    public Source sourceAt(NodeId node) {
        return sourceAt(node, false);
    }

    private Source sourceAt(NodeId node, boolean isSubmitter) {
        return new Source() {
            @Override
            public boolean needsConnecting() {
                return !isSubmitter;
            }

            @Override
            public String name() {
                return roster.nameOf(node);
            }

            @Override
            public Connection open(Duration silence) throws IOException {
                PeerStream stream = streams.open(node, Purpose.PIECES);
                stream.readTimeout(silence);
                return new Connection(stream.in(), stream.out(), stream);
            }
        };
    }
}
