package potluck.agent;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.agent.control.LocalServer;
import potluck.agent.control.NodeControls;
import potluck.agent.control.OwnerControls;
import potluck.agent.control.PoolReport;
import potluck.agent.control.Requests;
import potluck.agent.dashboard.Dashboard;
import potluck.agent.doctor.Doctor;
import potluck.agent.job.Desk;
import potluck.agent.job.JobQueries;
import potluck.agent.job.Jobs;
import potluck.agent.jobnet.NetworkPlanner;
import potluck.agent.jobnet.PortLeases;
import potluck.agent.jobnet.Probes;
import potluck.agent.process.Cells;
import potluck.agent.recruit.Departure;
import potluck.agent.recruit.Recruiter;
import potluck.agent.reservation.ReservationLoop;
import potluck.agent.reservation.SlotGrants;
import potluck.agent.volunteer.Availability;
import potluck.agent.worker.GuestLog;
import potluck.agent.worker.ResourceLimiter;
import potluck.agent.worker.Staging;
import potluck.agent.worker.WorkerSession;
import potluck.agent.worker.Workshop;
import potluck.core.Failure;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Membership;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.Purpose;
import potluck.mesh.network.Transport;
import potluck.platform.Quietly;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.settings.Settings;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.platform.time.Background;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Status;
import potluck.share.Share;

/** A running agent: the second half of its start, and its stop. */
final class Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(4);

    private final Home home;
    private final Startup startup;
    private final Roster roster;
    private final Availability availability;
    private final SlotGrants grants;
    private final GuestLog guests;
    private final Share share;
    private final Jobs jobs;
    private final Recruiter recruiter;
    private final CompletableFuture<String> departure;
    private final Dashboard dashboard;
    private final LocalServer server;
    private final CompletableFuture<String> stopping = new CompletableFuture<>();
    private final Object saving = new Object();
    private @Nullable NodeMemory saved;

    Agent(Home home, StartRequest request, Scheduler scheduler) throws IOException {
        this.home = home;
        startup = new Startup(home, request, scheduler, Surroundings.real());
        roster = startup.roster;
        Settings settings = startup.settings;
        Membership membership = startup.membership;
        Messenger messenger = membership.messenger();
        Transport transport = startup.transport;
        PolicyStore policy = startup.policy;

        startup.settingsFile.save();
        Home.makePrivate(home.cacheDir());
        Share.Settings shareSettings = Share.Settings.withDefaults(
                home.cacheDir(), settings.cacheBytes(), settings.share().orElse(null));
        share = Share.open(shareSettings);
        if (startup.enrolment.isNew()) policy.save(home.policyFile());
        startup.enrolment.save(home);
        Files.deleteIfExists(home.lastFailureFile());
        policy.onChange(changed -> Background.run(() -> policy.save(home.policyFile())));
        Background.run(() -> policy.save(home.policyFile()));

        availability = new Availability(roster, settings.when(), startup.wasPaused);
        ReservationLoop loop = new ReservationLoop(roster, policy, messenger);
        grants = new SlotGrants(loop);
        // Before any helper runs: one that starts while the agent changes its control group would stay behind.
        ResourceLimiter limiter = new ResourceLimiter(settings, roster.self().machine());
        Cells cells = new Cells(
                home,
                roster.self().id(),
                loop::execute,
                () -> grants.revoke(anyone -> true, "its agent stalled, so its watchdog ended the ranks"));
        policy.onChange(changed -> grants.revoke(
                submitter -> changed.evicted().containsKey(submitter.value()), "the submitter was evicted"));
        PortLeases ports = new PortLeases(settings.ports().orElse(null));
        guests = new GuestLog(home.guestsFile());
        Workshop workshop = new Workshop(
                roster,
                grants,
                cells,
                startup.cores,
                ports,
                share,
                new Staging(transport.streams(), roster, share),
                startup.sandbox,
                limiter,
                guests,
                stopping);
        transport.streams().serve(Purpose.JOB, link -> WorkerSession.serve(workshop, link));
        Probes probes = new Probes(roster, messenger, transport.scope());
        OwnerControls owner = new OwnerControls(home, roster, membership, policy, transport.book());
        recruiter = new Recruiter(home, roster, owner);
        Desk desk = new Desk(
                home,
                roster,
                policy,
                loop,
                grants,
                new NetworkPlanner(probes),
                share,
                settings.share().isPresent(),
                transport.streams(),
                cells,
                startup.cores,
                ports,
                recruiter);
        jobs = new Jobs(desk);
        JobQueries queries = new JobQueries(desk, jobs, messenger);
        PoolReport report = new PoolReport(roster, membership, policy, loop, share);
        Doctor doctor = new Doctor(roster, messenger, probes, startup.sandbox, shareSettings, report::shareReach);
        dashboard = new Dashboard(
                startup.enrolment.identity().pool(), report::nodes, () -> queries.list(true), doctor::latest);
        rememberChanges();

        loop.start();
        membership.enter(startup.wantedName, loop::counter);
        server = new LocalServer(
                home.socket(),
                new Requests(
                        jobs,
                        queries,
                        report,
                        owner,
                        new NodeControls(roster, availability, grants, guests, this::status),
                        doctor,
                        dashboard,
                        recruiter));
        recruiter.start();
        departure = Departure.watch(request.tenure(), roster, policy, grants, jobs::hasUnfinished);
        LOG.info(
                "{} is in the pool {} as {}, on port {}",
                roster.self().id(),
                startup.enrolment.identity().pool(),
                roster.self().name(),
                transport.port());
        Background.run(this::remember);
    }

    private void rememberChanges() {
        availability.onPauseChange(() -> Background.run(this::remember));
        roster.onChange(node -> Background.run(this::remember));
    }

    private void remember() throws IOException {
        synchronized (saving) {
            NodeInfo self = roster.self();
            NodeMemory memory = new NodeMemory(
                    startup.wantedName,
                    self.name(),
                    self.seniority(),
                    startup.transport.port(),
                    availability.isPaused());
            if (!memory.equals(saved)) StateFile.writeLazily(home.nodeFile(), memory);
            saved = memory;
            startup.transport.book().saveIfChanged(home.peersFile());
        }
    }

    CompletableFuture<Failure> ousted() {
        return startup.membership.ousted();
    }

    /** Completes, with the reason, when this agent's tenure is over. */
    CompletableFuture<String> departure() {
        return departure;
    }

    Status status() {
        NodeInfo self = roster.self();
        Endpoint endpoint = startup.membership.endpointOf(self);
        List<NodeInfo> nodes = roster.all();
        List<String> notices = new ArrayList<>(startup.notices);
        if (availability.isPaused()) notices.add("this node is paused; `potluck resume` lets it take jobs again");
        else if (!availability.reason().isEmpty())
            notices.add("this node takes no jobs now, since " + availability.reason());
        String network = Nic.all().stream()
                .filter(nic -> nic.address().equals(endpoint.address()))
                .map(Nic::block)
                .findFirst()
                .orElse(Nic.LOOPBACK.block());
        return new Status(
                startup.enrolment.identity().pool(),
                self.name(),
                endpoint.address(),
                endpoint.port(),
                network,
                self.slots(),
                nodes.size(),
                nodes.stream().mapToInt(NodeInfo::slots).sum(),
                notices);
    }

    /** Ends this node's jobs and those that run here, tells the pool, and saves what is unsaved. */
    synchronized void stop() {
        if (!stopping.complete(departure.getNow("its agent was stopped"))) return;
        LOG.info("stopping");
        roster.changeSelf(self -> self.lending(self.slots(), NodeInfo.PAUSED));
        grants.revoke(roster::isOther, stopping.join());
        jobs.stopAll(
                ousted().getNow(Failure.tryAgain(
                        "the job ended with its agent",
                        "the agent on this machine was stopped",
                        "run `potluck start`, then the job again")),
                STOP_PATIENCE);
        grants.awaitNone(anyone -> true, STOP_PATIENCE);
        recruiter.close();
        Quietly.close(server);
        dashboard.close();
        startup.membership.close();
        startup.transport.close();
        List.<Closeable>of(guests::save, this::remember, () -> startup.policy.save(home.policyFile()), share)
                .forEach(Quietly::close);
        Quietly.deleteTree(home.runtimeDir().resolve("jobs"));
    }
}
