package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import potluck.core.NodeId;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;

/** The parts of the network layer, put together. */
public final class Transport implements Closeable {
    private final Scope scope;
    private final Listener listener;
    private final Links links;
    private final AddressBook book = new AddressBook();
    private final Dialer dialer;

    public Transport(Scope scope, Listener listener, Links links) {
        this.scope = scope;
        this.listener = listener;
        this.links = links;
        this.dialer = new Dialer(links, scope, book);
    }

    public Scope scope() {
        return scope;
    }

    public Links links() {
        return links;
    }

    public AddressBook book() {
        return book;
    }

    public Dialer dialer() {
        return dialer;
    }

    public int port() {
        return listener.port();
    }

    /** Where peers may reach this agent, on a machine that has {@code nics}. */
    public List<Endpoint> endpoints(List<Nic> nics) {
        List<Nic> usable = scope.forAgents(nics);
        return (usable.isEmpty() ? List.of(Nic.LOOPBACK) : usable)
                .stream().map(nic -> new Endpoint(nic.address(), port())).toList();
    }

    /** This agent's end of its latest link to another machine. */
    public Optional<Endpoint> reachedOn() {
        return links.latestLocalAddress().map(address -> new Endpoint(address, port()));
    }

    public void start() {
        listener.start(links);
    }

    /** Also listens on addresses that the machine has gained. */
    public void listenOn(List<Nic> nics) throws IOException {
        listener.refresh(links, nics);
    }

    @Override
    public void close() {
        listener.close();
        links.close();
    }

    public PeerStreams streams() {
        return new PeerStreams() {
            @Override
            public PeerStream open(NodeId node, Purpose purpose) throws IOException {
                Link link = dialer.dial(node, purpose);
                link.readTimeout(Duration.ZERO);
                return link;
            }

            @Override
            public void serve(Purpose purpose, Handler handler) {
                links.handle(purpose, link -> {
                    link.readTimeout(Duration.ZERO);
                    handler.serve(link);
                });
            }
        };
    }
}
