package potluck.agent.network;

/** The networks that this agent may use. On loopback, no packet leaves it. */
public final class Scope {
    private final @Nullable NetworkChoice listen;
    private final @Nullable NetworkChoice mpiNetwork;

    public Scope(Settings settings) {
        listen = settings.listen().orElse(null);
        mpiNetwork = settings.mpiNetwork().orElse(null);
    }

    /** Fails if an option names a network that this machine is not on. */
    public void check() {
        if (listen != null && forAgents().isEmpty()) throw notOn("--listen", listen);
        if (mpiNetwork != null && forRanks().isEmpty()) throw notOn("--mpi-network", mpiNetwork);
    }

    private static FailureException notOn(String option, NetworkChoice choice) {
        String found = Nic.all().stream().map(nic -> nic.name() + " " + nic.address()).collect(Collectors.joining(", "));
        return Failure.cannot(
                        "cannot use " + option + " " + choice.text(),
                        "no interface that is up matches it; this machine has " + (found.isEmpty() ? "only loopback" : found),
                        "name one of those, or pass " + option + " '' to let potluck choose")
                .exception();
    }

    public boolean loopbackOnly() {
        return listen != null && listen.loopback().isPresent();
    }

    boolean listensEverywhere() {
        return listen == null;
    }

    public boolean permits(String address) {
        return !loopbackOnly() || Ipv4.isLoopback(address);
    }

    /** The interfaces on which peers may reach this agent, as they are now. */
    public List<Nic> forAgents() {
        if (listen != null && loopbackOnly()) return List.of(new Nic("lo", listen.loopback().orElseThrow(), 8, Nic.LOOPBACK.mtu(), 0));
        return matching(listen);
    }

    /** The interfaces that ranks may use to reach other machines. */
    public List<Nic> forRanks() {
        return loopbackOnly() ? List.of() : matching(mpiNetwork);
    }

    private static List<Nic> matching(@Nullable NetworkChoice choice) {
        return Nic.all().stream().filter(nic -> choice == null || choice.matches(nic)).toList();
    }
}
