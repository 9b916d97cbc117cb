package potluck.mesh.network;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.host.Ipv4;
import potluck.platform.host.Nic;
import potluck.platform.settings.NetworkChoice;
import potluck.platform.settings.PeerAddress;
import potluck.platform.settings.Settings;

/** The networks that this agent may use. On loopback, no packet leaves it. */
public final class Scope {
    private final @Nullable NetworkChoice listen;
    private final @Nullable NetworkChoice mpiNetwork;
    private final Settings settings;

    public Scope(Settings settings) {
        this.settings = settings;
        listen = settings.listen().orElse(null);
        mpiNetwork = settings.mpiNetwork().orElse(null);
    }

    /** Fails if an option names a network that this machine is not on. */
    public void check(List<Nic> nics) {
        if (listen != null && forAgents(nics).isEmpty()) throw notOn("--listen", listen, nics);
        if (mpiNetwork != null
                && mpiNetwork.loopback().isEmpty()
                && matching(nics, mpiNetwork).isEmpty()) throw notOn("--mpi-network", mpiNetwork, nics);
    }

    private static FailureException notOn(String option, NetworkChoice choice, List<Nic> nics) {
        String found =
                nics.stream().map(nic -> nic.name() + " " + nic.address()).collect(Collectors.joining(", "));
        return Failure.cannot(
                        "cannot use " + option + " " + choice.text(),
                        "no interface that is up matches it; this machine has "
                                + (found.isEmpty() ? "only loopback" : found),
                        "name one of those, or pass " + option + " '' to let potluck choose")
                .exception();
    }

    public boolean loopbackOnly() {
        return listen != null && listen.loopback().isPresent();
    }

    public boolean relays() {
        return settings.relay();
    }

    /** Where others can dial an agent that listens on {@code port}. */
    List<PeerAddress> advertised(int port) {
        return settings.advertised(port);
    }

    boolean listensEverywhere() {
        return listen == null;
    }

    public boolean permits(String address) {
        return !loopbackOnly() || Ipv4.isLoopback(address);
    }

    /** Those of {@code nics} on which peers may reach this agent. */
    public List<Nic> forAgents(List<Nic> nics) {
        if (listen != null && loopbackOnly())
            return List.of(new Nic("lo", listen.loopback().orElseThrow(), 8, Nic.LOOPBACK.mtu(), 0));
        return matching(nics, listen);
    }

    /** The interfaces that ranks may use to reach other machines. */
    public List<Nic> forRanks(List<Nic> nics) {
        return loopbackOnly() ? List.of() : matching(nics, mpiNetwork);
    }

    private static List<Nic> matching(List<Nic> nics, @Nullable NetworkChoice choice) {
        return nics.stream()
                .filter(nic -> choice == null || choice.matches(nic))
                .toList();
    }
}
