package potluck.agent.worker;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import potluck.core.NodeId;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.share.Connection;
import potluck.share.Share;
import potluck.share.Source;

/** Connects the share to the network: pieces of files travel on links of their own. */
public final class Staging {
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(10);

    private final PeerStreams streams;
    private final Roster roster;

    public Staging(PeerStreams streams, Roster roster, Share share) {
        this.streams = streams;
        this.roster = roster;
        streams.serve(Purpose.STAGING, link -> {
            link.readTimeout(Duration.ofMinutes(5));
            share.serve(link.in(), link.out());
        });
    }

    Source sourceAt(NodeId node) {
        return new Source() {
            @Override
            public String name() {
                return roster.nameOf(node);
            }

            @Override
            public Connection open() throws IOException {
                PeerStream link = streams.open(node, Purpose.STAGING);
                link.readTimeout(READ_TIMEOUT);
                return new LinkConnection(link);
            }
        };
    }

    private record LinkConnection(PeerStream link) implements Connection {
        @Override
        public InputStream in() {
            return link.in();
        }

        @Override
        public OutputStream out() {
            return link.out();
        }

        @Override
        public void close() {
            link.close();
        }
    }
}
