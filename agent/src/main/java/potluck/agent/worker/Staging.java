package potluck.agent.worker;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import potluck.agent.membership.Roster;
import potluck.agent.network.Dialer;
import potluck.agent.network.Link;
import potluck.agent.network.Purpose;
import potluck.agent.network.Transport;
import potluck.core.NodeId;
import potluck.share.Connection;
import potluck.share.Share;
import potluck.share.Source;

/** Connects the share to the network: pieces of files travel on links of their own. */
public final class Staging {
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(10);

    private final Dialer dialer;
    private final Roster roster;

    public Staging(Transport transport, Roster roster, Share share) {
        this.dialer = transport.dialer();
        this.roster = roster;
        transport.links().handle(Purpose.STAGING, link -> {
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
                Link link = dialer.dial(node, Purpose.STAGING);
                link.readTimeout(READ_TIMEOUT);
                return new LinkConnection(link);
            }
        };
    }

    private record LinkConnection(Link link) implements Connection {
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
