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
import potluck.agent.api.Home;
import potluck.agent.api.Quietly;
import potluck.agent.api.StartRequest;
import potluck.agent.api.StateFile;
import potluck.agent.api.Status;
import potluck.agent.control.LocalServer;
import potluck.agent.control.NodeControls;
import potluck.agent.control.OwnerControls;
import potluck.agent.control.PoolReport;
import potluck.agent.control.Requests;
import potluck.agent.dashboard.Dashboard;
import potluck.agent.doctor.Doctor;
import potluck.agent.host.Background;
import potluck.agent.host.Nic;
import potluck.agent.identity.PolicyStore;
import potluck.agent.job.Desk;
import potluck.agent.job.JobQueries;
import potluck.agent.job.Jobs;
import potluck.agent.job.WorkerLinks;
import potluck.agent.membership.Membership;
import potluck.agent.membership.Messenger;
import potluck.agent.membership.NodeInfo;
import potluck.agent.membership.Roster;
import potluck.agent.network.Endpoint;
import potluck.agent.network.Purpose;
import potluck.agent.network.Transport;
import potluck.agent.paths.NetworkPlanner;
import potluck.agent.paths.PortLeases;
import potluck.agent.paths.Probes;
import potluck.agent.process.Cells;
import potluck.agent.recruit.Departure;
import potluck.agent.recruit.Recruiter;
import potluck.agent.reservation.ReservationLoop;
import potluck.agent.reservation.Tenancies;
import potluck.agent.settings.Settings;
import potluck.agent.volunteer.Availability;
import potluck.agent.worker.Allowance;
import potluck.agent.worker.GuestBook;
import potluck.agent.worker.Staging;
import potluck.agent.worker.WorkerSession;
import potluck.agent.worker.Workshop;
import potluck.core.Failure;
import potluck.share.Share;

/** A running agent: the second half of its start, and its stop. */
final class Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(4);

    private final Home home;
    private final Arrival arrival;
    private final Roster roster;
    private final Availability availability;
    private final Tenancies tenancies;
    private final GuestBook guests;
    private final Share share;
    private final Jobs jobs;
    private final Recruiter recruiter;
    private final CompletableFuture<String> departure;
    private final Dashboard dashboard;
    private final LocalServer server;
    private final CompletableFuture<String> stopping = new CompletableFuture<>();
    private final Object saving = new Object();
    private @Nullable NodeMemory saved;

    Agent(Home home, StartRequest request) throws IOException {
        this.home = home;
        arrival = new Arrival(home, request);
        roster = arrival.roster;
        Settings settings = arrival.settings;
        Membership membership = arrival.membership;
        Messenger messenger = membership.messenger();
        Transport transport = arrival.transport;
        PolicyStore policy = arrival.policy;

        arrival.settingsFile.save();
        Home.makePrivate(home.cacheDir());
        Share.Settings shareSettings = Share.Settings.withDefaults(
                home.cacheDir(), settings.cacheBytes(), settings.share().orElse(null));
        share = Share.open(shareSettings);
        if (arrival.enrolment.isNew()) policy.save(home.policyFile());
        arrival.enrolment.save(home);
        Files.deleteIfExists(home.lastFailureFile());
        policy.onChange(changed -> Background.run(() -> policy.save(home.policyFile())));
        Background.run(() -> policy.save(home.policyFile()));

        availability = new Availability(roster, settings.when(), arrival.wasPaused);
        ReservationLoop loop = new ReservationLoop(roster, policy, messenger);
        tenancies = new Tenancies(loop);
        // Before any helper runs: one that starts while the agent changes its control group would stay behind.
        Allowance allowance = new Allowance(settings, roster.self().machine());
        Cells cells = new Cells(
                home,
                roster.self().id(),
                loop::execute,
                () -> tenancies.revoke(anyone -> true, "its agent stalled, so its watchdog ended the ranks"));
        policy.onChange(changed -> tenancies.revoke(
                submitter -> changed.evicted().containsKey(submitter.value()), "the submitter was evicted"));
        PortLeases ports = new PortLeases(settings.ports().orElse(null));
        guests = new GuestBook(home.guestsFile());
        Workshop workshop = new Workshop(
                roster,
                tenancies,
                cells,
                arrival.cores,
                ports,
                share,
                new Staging(transport, roster, share),
                arrival.sandbox,
                allowance,
                guests,
                stopping);
        transport.links().handle(Purpose.JOB, link -> WorkerSession.serve(workshop, link));
        Probes probes = new Probes(roster, messenger, transport.scope());
        OwnerControls owner = new OwnerControls(home, roster, membership, policy, transport.book());
        recruiter = new Recruiter(home, roster, owner);
        Desk desk = new Desk(
                home,
                roster,
                policy,
                loop,
                tenancies,
                new NetworkPlanner(probes),
                share,
                settings.share().isPresent(),
                new WorkerLinks(transport.dialer(), roster),
                cells,
                arrival.cores,
                ports,
                recruiter);
        jobs = new Jobs(desk);
        JobQueries queries = new JobQueries(desk, jobs, messenger);
        PoolReport report = new PoolReport(roster, membership, policy, loop, share);
        Doctor doctor = new Doctor(roster, messenger, probes, arrival.sandbox, shareSettings, report::shareReach);
        dashboard = new Dashboard(
                arrival.enrolment.identity().pool(), report::nodes, () -> queries.list(true), doctor::latest);
        rememberChanges();

        loop.start();
        membership.enter(arrival.wantedName, loop::counter);
        server = new LocalServer(
                home.socket(),
                new Requests(
                        jobs,
                        queries,
                        report,
                        owner,
                        new NodeControls(roster, availability, tenancies, guests, this::status),
                        doctor,
                        dashboard,
                        recruiter));
        recruiter.start();
        departure = Departure.watch(request.tenure(), roster, policy, tenancies, jobs::hasUnfinished);
        LOG.info(
                "{} is in the pool {} as {}, on port {}",
                roster.self().id(),
                arrival.enrolment.identity().pool(),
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
                    arrival.wantedName,
                    self.name(),
                    self.seniority(),
                    arrival.transport.port(),
                    availability.isPaused());
            if (!memory.equals(saved)) StateFile.writeLazily(home.nodeFile(), memory);
            saved = memory;
            arrival.transport.book().saveIfChanged(home.peersFile());
        }
    }

    CompletableFuture<Failure> ousted() {
        return arrival.membership.ousted();
    }

    /** Completes, with the reason, when this agent's tenure is over. */
    CompletableFuture<String> departure() {
        return departure;
    }

    Status status() {
        NodeInfo self = roster.self();
        Endpoint endpoint = arrival.membership.endpointOf(self);
        List<NodeInfo> nodes = roster.all();
        List<String> notices = new ArrayList<>(arrival.notices);
        if (availability.isPaused()) notices.add("this node is paused; `potluck resume` lets it take jobs again");
        else if (!availability.reason().isEmpty())
            notices.add("this node takes no jobs now, since " + availability.reason());
        String network = Nic.all().stream()
                .filter(nic -> nic.address().equals(endpoint.address()))
                .map(Nic::block)
                .findFirst()
                .orElse(Nic.LOOPBACK.block());
        return new Status(
                arrival.enrolment.identity().pool(),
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
        tenancies.revoke(roster::isOther, stopping.join());
        jobs.stopAll(
                ousted().getNow(Failure.tryAgain(
                        "the job ended with its agent",
                        "the agent on this machine was stopped",
                        "run `potluck start`, then the job again")),
                STOP_PATIENCE);
        tenancies.awaitNone(anyone -> true, STOP_PATIENCE);
        recruiter.close();
        Quietly.close(server);
        dashboard.close();
        arrival.membership.close();
        arrival.transport.close();
        List.<Closeable>of(guests::save, this::remember, () -> arrival.policy.save(home.policyFile()), share)
                .forEach(Quietly::close);
        Quietly.deleteTree(home.runtimeDir().resolve("jobs"));
    }
}
