package potluck.agent.doctor;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.mesh.identity.Enrolments;
import potluck.mesh.identity.Invite;
import potluck.mesh.network.Scope;
import potluck.mpi.Installation;
import potluck.node.jobnet.Overlays;
import potluck.node.process.Sandbox;
import potluck.platform.Causes;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.host.RdmaPort;
import potluck.platform.host.SystemFiles;
import potluck.platform.settings.Labels;
import potluck.platform.settings.PeerAddress;
import potluck.platform.settings.Settings;
import potluck.platform.settings.SettingsFile;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Finding;
import potluck.protocol.local.Request;

/** The checks that need no agent. They run in the command's own process, and write nothing. */
public final class LoneChecks {
    private static final int CONNECT_MILLIS = 3000;

    private final Scheduler scheduler;
    private final Home home;
    private final Finding settingsFinding;
    private final @Nullable Settings settings;
    private final String name;

    public LoneChecks(Scheduler scheduler, Home home) {
        this.scheduler = scheduler;
        this.home = home;
        String hostname = Labels.from(SystemFiles.read("/proc/sys/kernel/hostname"));
        Settings read = null;
        Finding finding = Check.SETTINGS.ok("nothing is wrong with " + home.settingsFile());
        try {
            read = SettingsFile.read(home.settingsFile()).settings();
            new Scope(read).check(Nic.all());
        } catch (FailureException e) {
            finding = Check.SETTINGS.error(hostname, e.failure());
        }
        settings = read;
        settingsFinding = finding;
        name = read == null ? hostname : read.name().orElse(hostname);
    }

    /** What can be said of this machine while its agent is not running. */
    public List<Finding> ofMachine(Request.Examine request) {
        boolean lends = settings == null || settings.slots().orElse(1) > 0;
        boolean confines = settings == null || settings.sandbox();
        List<Nic> nics = Nic.all();
        SelfReport report = SelfReport.ofThisMachine(
                lends && confines ? new Sandbox(List.of()) : null,
                home.cacheDir(),
                nics,
                RdmaPort.readAll(RdmaPort.SYSFS, nics),
                Overlays.Dropped.NONE);

        List<Finding> findings = new ArrayList<>();
        findings.add(settingsFinding);
        findings.add(MachineChecks.mpi(name, Installation.onPath(request.searchPath())));
        findings.addAll(MachineChecks.all(Map.of(name, report), lends && !confines ? List.of(name) : List.of()));
        if (report.wsl()) findings.add(RouteChecks.wsl(name));
        Failure noAgent = home.whyNoAgent();
        findings.add(
                home.hasPool()
                        ? Check.POOL.error(name, noAgent)
                        : Check.POOL.warning(
                                List.of(name),
                                noAgent.problem() + ", so nothing else was checked or measured",
                                noAgent.remedy()));
        return findings;
    }

    /** {@code findings}, with one on the invite if there is one, causes before symptoms. */
    public List<Finding> withInvite(List<Finding> findings, @Nullable String invite) {
        return Check.inOrder(
                Stream.concat(findings.stream(), Stream.ofNullable(invite).map(this::ofInvite))
                        .toList());
    }

    private Finding ofInvite(String text) {
        Invite invite;
        try {
            invite = Enrolments.check(home, text);
        } catch (FailureException e) {
            return Check.INVITE.error(name, e.failure());
        }
        List<PeerAddress> addresses = invite.addresses();
        List<Optional<String>> refusals = scheduler.map(addresses, this::knock);
        String sound = "the invite to the pool " + invite.pool() + " is whole";
        int open = refusals.indexOf(Optional.<String>empty());
        if (open >= 0) return Check.INVITE.ok(sound + ", and " + addresses.get(open) + " accepts a connection");
        return Check.INVITE.error(
                List.of(name),
                sound + ", but none of its addresses accepts a connection"
                        + refusals.stream()
                                .flatMap(Optional::stream)
                                .map(why -> "\n" + why)
                                .collect(Collectors.joining()),
                "check that one of those machines is on, runs its agent and lets that port through its firewall;\n"
                        + "or ask for a new invite, or name any member with `potluck join --peer HOST`");
    }

    /** Why no connection can be made, if none can. */
    private Optional<String> knock(PeerAddress endpoint) {
        if (settings != null
                && !new Scope(settings)
                        .permits(endpoint.endpoint().map(Endpoint::address).orElse("")))
            return Optional.of(endpoint + ": not tried, since this node is set to listen on loopback only");
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(endpoint.host(), endpoint.port()), CONNECT_MILLIS);
            return Optional.empty();
        } catch (SocketTimeoutException e) {
            return Optional.of(endpoint + ": no answer, as when the machine is off or a firewall drops connections");
        } catch (IOException e) {
            return Optional.of(endpoint + ": " + Causes.of(e));
        }
    }
}
