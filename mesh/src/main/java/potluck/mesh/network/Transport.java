package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.PolicyStore;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.settings.PeerAddress;
import potluck.platform.time.Scheduler;

/** The parts of the network layer, put together. */
public final class Transport implements Closeable {
    private final Scope scope;
    private final Listener listener;
    private final Links links;
    private final AddressBook book = new AddressBook();
    private final Dialer dialer;
    private final Circuits circuits;

    public Transport(Listener listener, Identity identity, PolicyStore policy, Scheduler scheduler) {
        this.listener = listener;
        scope = listener.scope();
        links = new Links(identity, policy, book, scheduler);
        dialer = new Dialer(listener.network(), links, scope, book, scheduler);
        circuits = new Circuits(identity.credential(), links, dialer, book, scope.relays(), policy, scheduler);
    }

    public Network network() {
        return listener.network();
    }

    public Scope scope() {
        return scope;
    }

    public PeerStreams streams() {
        return circuits;
    }

    public Routes routes() {
        return circuits;
    }

    public List<PeerAddress> advertised() {
        return scope.advertised(port());
    }

    public Circuits circuits() {
        return circuits;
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
        List<String> ipv6 = scope.listensEverywhere() ? network().ipv6Addresses() : List.of();
        return Stream.concat(
                        (usable.isEmpty() && ipv6.isEmpty() ? List.of(Nic.LOOPBACK) : usable)
                                .stream().map(Nic::address),
                        ipv6.stream())
                .map(address -> new Endpoint(address, port()))
                .toList();
    }

    /** This agent's end of its latest link to another machine. */
    public Optional<Endpoint> reachedOn() {
        return links.latestLocalAddress().map(address -> new Endpoint(address, port()));
    }

    public void start() {
        dialer.avoid(endpoints(network().interfaces()));
        listener.start(links);
    }

    /** Also listens on addresses that the machine has gained. */
    public void listenOn(List<Nic> nics) throws IOException {
        dialer.avoid(endpoints(nics));
        listener.refresh(links, nics);
    }

    @Override
    public void close() {
        // The goodbye comes first: a peer that finds the port closed takes this agent for dead.
        circuits.close();
        listener.close();
        links.close();
    }
}
