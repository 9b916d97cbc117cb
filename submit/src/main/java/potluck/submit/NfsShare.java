package potluck.submit;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.mesh.network.AddressBook;
import potluck.nfs.NfsSetup;
import potluck.platform.host.Commands;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.state.Home;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;

/** Sets up or removes the NFS share. It runs in the command's own process, as root, where there is no agent. */
public final class NfsShare {
    private final NfsSetup setup;

    private NfsShare(NfsSetup setup) {
        this.setup = setup;
    }

    public static NfsShare clientOnly() {
        return new NfsShare(NfsSetup.clientOnly());
    }

    /** By default the export is for the pool's network, and for the user who ran {@code sudo}. */
    public static NfsShare exporting(Home home, @Nullable String network, @Nullable String user) {
        String owner = Objects.requireNonNullElse(
                user, System.getenv().getOrDefault("SUDO_USER", System.getProperty("user.name")));
        return new NfsShare(new NfsSetup(network == null ? poolNetwork(home, owner) : network, owner));
    }

    private static String poolNetwork(Home home, String user) {
        AgentClient agent = new AgentClient(home);
        if (agent.isRunning())
            return agent.call(new Request.GetStatus(), Status.class).network();
        // Under sudo the agent is another user's, whose remembered peers show which network the pool is on.
        String[] account = Commands.run("getent", "passwd", user).output().split(":", -1);
        AddressBook book = new AddressBook();
        if (account.length > 5) book.load(new Home(Map.of("HOME", account[5])).peersFile());
        List<Nic> nics = Nic.all();
        List<String> peers = book.all().stream()
                .flatMap(contact -> contact.endpoints().stream())
                .map(Endpoint::address)
                .filter(address -> nics.stream().noneMatch(nic -> nic.address().equals(address)))
                .toList();
        List<String> blocks = nics.stream()
                .filter(nic -> peers.isEmpty() || peers.stream().anyMatch(nic::contains))
                .map(Nic::block)
                .distinct()
                .toList();
        if (blocks.size() == 1) return blocks.get(0);
        throw Failure.usage(
                        "cannot tell which network may read the share",
                        "this machine is on "
                                + (nics.isEmpty()
                                        ? "none"
                                        : nics.stream().map(Nic::block).collect(Collectors.joining(", "))),
                        "name the pool's with --network CIDR")
                .exception();
    }

    public void setUp(boolean dryRun, Consumer<String> say) {
        say.accept(setup.warning());
        if (dryRun) setup.describeSetup().forEach(step -> say.accept("would: " + step));
        else setup.setup(say);
    }

    public static void remove(boolean dryRun, Consumer<String> say) {
        NfsSetup setup = NfsSetup.clientOnly();
        if (dryRun) setup.describeRemoval().forEach(step -> say.accept("would: " + step));
        else setup.remove(say);
    }
}
