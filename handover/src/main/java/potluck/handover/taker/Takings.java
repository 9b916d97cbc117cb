package potluck.handover.taker;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.handover.files.PublicSystem;
import potluck.handover.files.TreeScan;
import potluck.handover.link.Fitness;
import potluck.handover.link.HandOverCall;
import potluck.handover.link.Wire;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.Purpose;
import potluck.mesh.network.Transport;
import potluck.node.process.Sandbox;
import potluck.platform.host.Nic;
import potluck.platform.host.Power;
import potluck.platform.host.SystemFiles;
import potluck.platform.settings.Settings;
import potluck.platform.settings.SettingsFile;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Request;
import potluck.share.Share;

/** Takes the jobs that other members hand to this node. */
public final class Takings {
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(5);
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(60);

    private final Scheduler scheduler;
    private final Home home;
    private final Settings settings;
    private final Roster roster;
    private final PolicyStore policy;
    private final Transport transport;
    private final Share share;
    private final @Nullable Sandbox sandbox;
    private final Map<NodeId, Taking> takings = new ConcurrentHashMap<>();
    private final AtomicBoolean isTending = new AtomicBoolean();
    // Held while the list of this machine's system is made or read.
    private final Object ownSystem = new Object();

    /** {@code sandbox} is null with {@code --no-sandbox}. */
    public Takings(
            Scheduler scheduler,
            Home home,
            Settings settings,
            Roster roster,
            PolicyStore policy,
            Transport transport,
            Share share,
            @Nullable Sandbox sandbox) {
        this.scheduler = scheduler;
        this.home = home;
        this.settings = settings;
        this.roster = roster;
        this.policy = policy;
        this.transport = transport;
        this.share = share;
        this.sandbox = sandbox;
    }

    /** Jobs that it has taken before go on, even if it takes no more. */
    public void start() throws IOException {
        for (Path directory : SystemFiles.list(home.takenDir())) {
            if (Files.isDirectory(directory) && sandbox != null)
                takingOf(new NodeId(String.valueOf(directory.getFileName())));
        }
        transport.streams().serve(Purpose.HAND_OVER, this::serve);
    }

    private synchronized Taking takingOf(NodeId submitter) throws IOException {
        Taking known = takings.get(submitter);
        if (known != null) return known;
        if (sandbox == null) throw new IOException("its agent now runs with --no-sandbox");
        Home.makePrivate(home.takenDir());
        Taking made = new Taking(
                scheduler,
                new Taking.Means(
                        sandbox,
                        () -> roster.self().name(),
                        settings.scratchBytes(),
                        ownList(),
                        file -> share.cached(file.content()),
                        this::settingsOfDeputy),
                home.takenDir().resolve(submitter.value()),
                home.runtimeDir().resolve("doors").resolve(submitter.value()));
        takings.put(submitter, made);
        if (!isTending.getAndSet(true)) scheduler.run(this::tend);
        return made;
    }

    private Path ownList() {
        return home.takenDir().resolve("own-system");
    }

    private String settingsOfDeputy(String name) {
        Map<String, List<String>> options = new TreeMap<>(settings.ofMachine());
        options.putAll(Map.of(
                "name",
                List.of(name),
                "slots",
                List.of("0"),
                "relay",
                List.of("false"),
                "peer",
                List.of(Nic.LOOPBACK.address() + ":" + transport.port())));
        return SettingsFile.textOf(options);
    }

    private void tend() throws InterruptedException {
        for (Map.Entry<NodeId, Taking> each : Map.copyOf(takings).entrySet()) {
            if (policy.current().evicted().containsKey(each.getKey().value()))
                each.getValue().abandon();
            if (!each.getValue().tend()) takings.remove(each.getKey());
        }
        scheduler.after(BETWEEN_LOOKS, this::tend);
    }

    /** Why it cannot take jobs although it is to. */
    private Optional<String> hindrance() {
        if (Home.uid() == 0) return Optional.of("its agent runs as root");
        if (settings.isolatesGuests())
            return Optional.of("it has --guest-network none, and a job's coordinator needs the network");
        return roster.self().workspaceObstacle();
    }

    public Optional<String> notice() {
        return hindrance()
                .filter(any -> settings.takesJobs())
                .map(cause -> "no job can be handed to this node, since " + cause);
    }

    private Optional<Failure> obstacle() {
        String problem = "cannot hand the job to " + roster.self().name();
        if (!settings.takesJobs())
            return Optional.of(Failure.cannot(
                    problem,
                    "it does not take jobs",
                    "its volunteer can run `potluck stop`, then `potluck start --take-jobs`"));
        if (roster.self().state().equals(NodeInfo.PAUSED))
            return Optional.of(Failure.tryAgain(
                    problem, "it is paused", "choose another node, or ask its volunteer to run `potluck resume`"));
        return hindrance().map(cause -> Failure.cannot(problem, cause, "choose another node"));
    }

    public Fitness fitness() {
        return new Fitness(
                obstacle().orElse(null),
                !Power.isOnBattery(Path.of("/")),
                SystemFiles.numberField(SystemFiles.read("/proc/uptime"), "") * 1000);
    }

    private void serve(PeerStream stream) throws InterruptedException {
        Wire wire = new Wire(stream.frames(), stream);
        try {
            stream.readTimeout(REQUEST_TIMEOUT);
            HandOverCall call = wire.receive(HandOverCall.class);
            stream.readTimeout(Duration.ZERO);
            NodeId submitter = stream.peer().node();
            if (call instanceof HandOverCall.Prepare prepare) prepare(submitter, prepare.deputy(), wire);
            else if (takings.containsKey(submitter)
                    || Files.exists(home.takenDir().resolve(submitter.value())))
                takingOf(submitter).pass(call, wire);
            else throw Taking.gone(roster.self().name()).exception();
        } catch (IOException | UncheckedIOException | FailureException e) {
            wire.fail(roster.self().name() + " cannot look after the job", e);
        }
    }

    private void prepare(NodeId submitter, HandOverCall.Sandboxed deputy, Wire wire)
            throws IOException, InterruptedException {
        obstacle().ifPresent(failure -> {
            throw failure.exception();
        });
        Taking taking = takingOf(submitter);
        wire.send(true);
        synchronized (ownSystem) {
            String digest = TreeScan.of(PublicSystem.ofTaker(home.secrets()), ownList(), any -> {})
                    .digest();
            taking.prepare(deputy, wire.receive(HandOverCall.SystemNow.class), digest, wire);
        }
    }

    /** A line for each member whose jobs the agent's end would interrupt. */
    public List<String> affectedBy(Request.Parting parting) {
        return takings.values().stream()
                .filter(taking -> parting != Request.Parting.RESTART && taking.isBusy())
                .flatMap(taking -> taking.deputyName().stream())
                .map(name -> Text.printable("The jobs that were handed to this node as " + name + " stop, and "
                        + (parting == Request.Parting.LEAVE
                                ? "never end. Their files stay in " + home.takenDir() + "."
                                : "run again when its agent is back.")))
                .toList();
    }

    /** Blocks while their jobs save themselves. */
    public void stop() {
        scheduler.map(List.copyOf(takings.values()), taking -> {
            taking.stop();
            return true;
        });
    }
}
