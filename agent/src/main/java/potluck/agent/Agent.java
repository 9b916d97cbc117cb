package potluck.agent;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.agent.control.Authority;
import potluck.agent.control.HandedJobCommands;
import potluck.agent.control.JobInsight;
import potluck.agent.control.Listings;
import potluck.agent.control.LocalServer;
import potluck.agent.control.NodeControls;
import potluck.agent.control.PoolInvites;
import potluck.agent.control.PoolReport;
import potluck.agent.control.Requests;
import potluck.agent.control.RunCommand;
import potluck.agent.control.ScriptCommandsOfWorkers;
import potluck.agent.control.ShellCommand;
import potluck.agent.control.ShownJobs;
import potluck.agent.control.StaffControls;
import potluck.agent.control.StrandedJobs;
import potluck.agent.doctor.Doctor;
import potluck.coordinator.Cancellations;
import potluck.coordinator.HandOverDesk;
import potluck.coordinator.JobQueries;
import potluck.coordinator.JobRecords;
import potluck.coordinator.JobRecovery;
import potluck.coordinator.JobRequests;
import potluck.coordinator.Jobs;
import potluck.coordinator.LateResults;
import potluck.coordinator.PoolForSlurm;
import potluck.coordinator.PoolHistory;
import potluck.coordinator.RecentJobs;
import potluck.coordinator.Showings;
import potluck.coordinator.attempt.Attempts;
import potluck.coordinator.attempt.OwnSites;
import potluck.coordinator.attempt.Preparer;
import potluck.coordinator.attempt.RankQuestions;
import potluck.coordinator.attempt.RemoteWorkers;
import potluck.coordinator.image.Images;
import potluck.coordinator.image.OwnOffers;
import potluck.coordinator.image.RootChoice;
import potluck.coordinator.image.Roots;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.mixed.MixedJobs;
import potluck.coordinator.plan.Bundler;
import potluck.coordinator.slots.JobChecker;
import potluck.coordinator.slots.PoolRuns;
import potluck.coordinator.steps.OpenScripts;
import potluck.coordinator.watch.Watches;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Event;
import potluck.dashboard.Dashboard;
import potluck.dialect.JobCalls;
import potluck.dialect.SlurmPool;
import potluck.handover.deputy.Deputy;
import potluck.handover.deputy.MissedPaths;
import potluck.handover.link.Fitness;
import potluck.handover.submitter.HandedJobs;
import potluck.handover.submitter.Handing;
import potluck.handover.submitter.TakerChoice;
import potluck.handover.taker.Takings;
import potluck.mesh.identity.Enrolments;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Membership;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.CodeDesk;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.mesh.network.Route;
import potluck.mesh.network.Routes;
import potluck.node.jobnet.NetworkChooser;
import potluck.node.jobnet.NetworkPlanner;
import potluck.node.jobnet.Overlays;
import potluck.node.jobnet.PortLeases;
import potluck.node.jobnet.Probes;
import potluck.node.process.NativeSupervisors;
import potluck.node.reservation.ReservationLoop;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Quietly;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.platform.host.Nvidia;
import potluck.platform.settings.Settings;
import potluck.platform.state.Home;
import potluck.platform.state.JobDirectories;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Request;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Status;
import potluck.protocol.local.Tenure;
import potluck.recruit.Departure;
import potluck.recruit.Recruiter;
import potluck.share.Share;
import potluck.worker.Admission;
import potluck.worker.Courier;
import potluck.worker.Enclosures;
import potluck.worker.GuestLog;
import potluck.worker.Mounter;
import potluck.worker.ResourceLimiter;
import potluck.worker.Staging;
import potluck.worker.Worker;
import potluck.worker.WorkerLauncher;
import potluck.worker.volunteer.Availability;
import potluck.worker.volunteer.GpuUse;

/** A running agent: the second half of its start, and its stop. */
public final class Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);
    // Whoever signals the agent kills it soon afterwards.
    private static final Duration GRACE_AFTER_SIGNAL = Duration.ofSeconds(8);
    private static final Duration ANSWER_TIME = Duration.ofSeconds(1);

    private static final String STOPPED = "its agent was stopped";

    private final Home home;
    private final Scheduler scheduler;
    private final Startup startup;
    private final Roster roster;
    private final PolicyStore policy;
    private final Availability availability;
    private final ReservationLoop loop;
    private final SlotGrants grants;
    private final NativeSupervisors supervisors;
    private final PortLeases ports;
    private final Overlays overlays;
    private final Mounter mounter;
    private final GuestLog guests;
    private final Share share;
    private final Jobs jobs;
    private final Takings takings;
    private final PoolForSlurm.Parts forSlurm;
    private final Recruiter recruiter;
    private final CompletableFuture<String> departure;
    private final Dashboard dashboard;
    private final CodeDesk desk;
    private final LocalServer server;
    private final SavedMemory memory;
    private final Tenure tenure;
    private final CompletableFuture<String> stopping = new CompletableFuture<>();
    private volatile Request.Parting parting = Request.Parting.STOP;

    public Agent(Home home, StartRequest request, Scheduler scheduler, Surroundings surroundings) throws IOException {
        this.home = home;
        tenure = request.tenure();
        this.scheduler = scheduler;
        startup = new Startup(home, request, scheduler, surroundings);
        roster = startup.roster;
        policy = startup.policy;
        Settings settings = startup.settings;
        Membership membership = startup.membership;
        Messenger messenger = membership.messenger();

        startup.settingsFile.save();
        Home.makePrivate(home.cacheDir());
        Share.Settings shareSettings = Share.Settings.withDefaults(
                home.cacheDir(), settings.cacheBytes(), settings.share().orElse(null));
        share = Share.open(shareSettings, scheduler);
        if (!KeptRecords.areIn(home.jobsDir())) share.sweepShares();
        if (startup.enrolment.isNew()) policy.save(home.policyFile());
        startup.enrolment.save(home);
        Files.deleteIfExists(home.lastFailureFile());

        availability = new Availability(scheduler, roster, settings.when(), startup.wasPaused);
        loop = new ReservationLoop(scheduler, roster, policy, messenger);
        grants = new SlotGrants(
                scheduler,
                loop,
                slots -> sharesProcessors(roster)
                        ? List.of()
                        : startup.cores.forSlots(slots, roster.self().slots()),
                home.runtimeDir().resolve("leases"),
                roster.self().machine().kernel());
        loop.post(new Event.KeepGpus(startup.gpus.indexesOf(any -> true).stream()
                .filter(index -> !startup.lentGpus.contains(index))
                .collect(Collectors.toSet())));
        availability.govern(loop, grants);
        if (settings.when().onlyIdle() && !startup.gpus.usable().isEmpty())
            availability.watch(new GpuUse(startup.gpus, grants, roster, Nvidia.ofThisMachine()::busierThan));
        policy.onChange(changed -> grants.revoke(
                submitter -> changed.evicted().containsKey(submitter.value()), "the submitter was evicted"));
        // Before any helper runs: one that starts while the agent changes its control group would stay behind.
        ResourceLimiter limiter =
                new ResourceLimiter(scheduler, settings, roster.self().machine());
        supervisors = new NativeSupervisors(
                home,
                scheduler,
                loop::execute,
                () -> grants.revoke(anyone -> true, "its agent stalled, so its watchdog ended the ranks"));
        ports = new PortLeases(settings.ports().orElse(null));
        overlays = new Overlays(scheduler, startup.transport.streams(), roster, supervisors);
        guests = new GuestLog(scheduler, home.guestsFile());
        Courier courier = new Courier(scheduler, startup.transport.streams(), roster, share, settings.scratchBytes());
        mounter = new Mounter(
                scheduler, supervisors, roster, share, home.cacheDir().resolve("v1/mounts"));
        Staging staging = new Staging(startup.transport.streams(), roster, share);
        Worker worker = startWorker(limiter, courier, staging);

        Probes probes = new Probes(scheduler, roster, messenger, startup.transport);
        AddressBook book = startup.transport.book();
        Authority authority = new Authority(home, startup.enrolment.identity(), policy, book);
        desk = new CodeDesk(startup.transport, scheduler);
        PoolInvites invites = new PoolInvites(scheduler, home, roster, membership, policy, book, authority, desk);
        StaffControls staff = new StaffControls(roster, policy, book, authority, invites);
        recruiter = new Recruiter(scheduler, home, roster, invites);
        Workspaces workspaces = new Workspaces(share, home.secrets(), home.answersFile());
        JobRecords records = new JobRecords(scheduler, home.jobsDir(), workspaces);
        Images images =
                new Images(scheduler, home, roster, startup.transport.routes(), policy, share, staging::sourceAt);
        Roots roots = new Roots(
                scheduler,
                roster,
                supervisors,
                workspaces,
                images,
                new Enclosures(mounter, supervisors, staging, startup.sandbox),
                home.stateDir().resolve(JobDirectories.REPLACED));
        RootChoice choice = new RootChoice(roster, policy, roots);
        JobRequests requests = new JobRequests(workspaces, records, roots::of);
        OpenScripts scripts = new OpenScripts(scheduler, supervisors, home.socket());
        NetworkChooser networks =
                new NetworkChooser(roster, startup.transport.routes(), new NetworkPlanner(scheduler, probes));
        Bundler bundler = new Bundler(share, roster, home);
        RemoteWorkers remote = new RemoteWorkers(scheduler, startup.transport.streams(), supervisors, share, images);
        new LateResults(startup.transport.streams(), roster, records, remote);
        JobChecker checker = new JobChecker(roster, policy, networks, workspaces, bundler, recruiter);
        Watches watches = new Watches(scheduler, home.jobsDir(), this::pathTo);
        RankQuestions questions = new RankQuestions(this::poolForRanksOf);
        PoolRuns runs = new PoolRuns(
                scheduler,
                roster,
                policy,
                loop,
                new Attempts(
                        scheduler,
                        new Preparer(scheduler, roster, networks, overlays, bundler, workspaces, remote, roots),
                        new OwnSites(scheduler, supervisors, grants, ports, startup.gpus),
                        watches,
                        questions));
        jobs = new Jobs(scheduler, runs, scripts, requests, checker, records);
        JobCalls calls = new JobCalls(settings.live(), settings.copy(), requests::whyNotLive, scheduler::wallMillis);
        startup.transport
                .streams()
                .serve(Purpose.SCRIPT_COMMAND, new ScriptCommandsOfWorkers(scripts, calls, questions)::serve);
        recruiter.onChange(jobs::poolChanged);

        HandOverDesk handOverDesk = new HandOverDesk(jobs, requests, checker, records, workspaces, bundler);
        loop.perform(effect -> guests.noteIfHanded(effect, grants, roster));
        HandedJobs handed = new HandedJobs(scheduler, home, roster, startup.transport.streams(), handOverDesk);
        JobQueries queries = new JobQueries(
                roster, policy, jobs, records, membership, handed, new StrandedJobs(roster, grants, guests)::besides);
        HandedJobCommands handOver = new HandedJobCommands(
                scheduler,
                queries,
                handed,
                new Handing(
                        scheduler,
                        home,
                        startup.enrolment.identity(),
                        new TakerChoice(roster, messenger, startup.transport.routes()),
                        handed,
                        handOverDesk));
        takings = new Takings(scheduler, home, settings, roster, policy, startup.transport, share, startup.sandbox);
        messenger.answer(Fitness.QUESTION, (from, nothing) -> takings.fitness());
        if (roster.self().isDeputy()) workspaces.noteMissesIn(job -> new MissedPaths(handOverDesk.directoryOf(job)));
        JobInsight insight = new JobInsight(queries, watches);
        Showings showings = new Showings(home.shownFile());
        ShownJobs shown =
                new ShownJobs(startup.transport.streams(), policy, queries, insight, watches, showings, handOver);
        PoolHistory history = new PoolHistory(scheduler, roster, policy, messenger, jobs, home.historyFile());
        PoolReport report = new PoolReport(roster, membership, startup.transport.routes(), policy, loop, share);
        Cancellations cancellations = new Cancellations(scheduler, roster, policy, messenger, jobs, queries);
        forSlurm = new PoolForSlurm.Parts(
                startup.enrolment.identity().pool(),
                roster,
                policy,
                report::nodesCheaply,
                jobs,
                records,
                queries,
                cancellations);
        Doctor doctor = new Doctor(
                scheduler,
                roster,
                messenger,
                probes,
                settings.slots().orElse(1) > 0 ? startup.sandbox : null,
                shareSettings,
                report,
                overlays::dropped);
        dashboard = new Dashboard(
                scheduler,
                startup.enrolment.identity().pool(),
                policy::current,
                report::nodesToWatch,
                new RecentJobs(scheduler, roster, messenger, queries, showings)::look,
                doctor::latest,
                shown);
        NodeControls node = new NodeControls(
                roster,
                policy,
                availability,
                grants,
                guests,
                jobs,
                takings,
                this::status,
                invite -> membership.lookAt(Enrolments.check(home, invite).addresses()),
                this::windDownAndEnd);

        memory = new SavedMemory(scheduler, home, startup, availability);
        loop.start();
        // After the leases have been restored.
        loop.execute(() ->
                scheduler.run(() -> worker.recover(share, grants, roster.self().id())));
        membership.enter(startup.wantedName, loop::counter);
        new JobRecovery(
                        jobs,
                        records,
                        requests,
                        calls,
                        runs,
                        supervisors,
                        roster.self().machine().kernel())
                .recover();
        courier.start();
        RunCommand run = new RunCommand(
                jobs,
                requests,
                scripts,
                calls,
                choice,
                roots,
                new MixedJobs(roster, jobs, checker, choice, roots, home.cacheDir()),
                handOver,
                scheduler);
        Listings listings = new Listings(scheduler, report, queries, shown, new PoolForSlurm(forSlurm, null));
        server = new LocalServer(
                scheduler,
                home.socket(),
                new Requests(
                        scheduler,
                        run,
                        queries,
                        insight,
                        listings,
                        report,
                        staff,
                        shown,
                        cancellations,
                        history,
                        node,
                        doctor,
                        dashboard,
                        recruiter,
                        new OwnOffers(scheduler, roster, policy, images, choice, staff),
                        new ShellCommand(scheduler, roots, choice, requests, run, listings),
                        handOver));
        recruiter.start();
        departure = Departure.watch(scheduler, request.tenure(), roster, policy, grants, jobs::hasUnfinished);
        handed.start();
        takings.start();
        if (roster.self().isDeputy())
            new Deputy(scheduler, home, handOverDesk, new PoolForSlurm(forSlurm, null), departure::complete).start();
        LOG.info(
                "{} is in the pool {} as {}, on port {}",
                roster.self().id(),
                startup.enrolment.identity().pool(),
                roster.self().name(),
                startup.transport.port());
    }

    private SlurmPool poolForRanksOf(JobId job) {
        return new PoolForSlurm(forSlurm, job);
    }

    private String pathTo(NodeId node) {
        return startup.transport
                .routes()
                .to(node)
                .map(route -> route.via() == null ? route.kind().label() : "relayed by " + roster.nameOf(route.via()))
                .orElse(Route.Kind.DIRECT.label());
    }

    private Worker startWorker(ResourceLimiter limiter, Courier courier, Staging staging) {
        PeerStreams streams = startup.transport.streams();
        WorkerLauncher launcher = new WorkerLauncher(
                scheduler,
                supervisors,
                startup.sandbox,
                limiter,
                ports,
                overlays,
                mounter,
                roster,
                stopping,
                startup.gpus);
        Worker worker = new Worker(
                scheduler,
                streams,
                new Admission(scheduler, roster, startup.policy, grants, guests, courier),
                staging,
                launcher,
                supervisors);
        worker.start();
        return worker;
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
        List<NodeInfo> nodes = roster.members();
        List<String> notices = new ArrayList<>(startup.notices);
        notices.addAll(startup.membership.versionNotices());
        Optional<Failure> isolation = startup.membership.isolation();
        isolation.ifPresent(failure ->
                notices.add(failure.render().replaceFirst("^potluck: ", "").stripTrailing()));
        if (startup.enrolment.isJoining()
                && self.slots() > 0
                && !self.isolatesGuests()
                && self.overlayProblem().isEmpty()
                && isOutsideThePoolsNetwork())
            notices.add(
                    "other people's jobs can reach this machine's own network. To keep them off it, run `potluck stop`, then `potluck start --guest-network none`");
        takings.notice().ifPresent(notices::add);
        if (availability.isPaused()) notices.add("this node is paused; `potluck resume` lets it take jobs again");
        else if (!availability.reason().isEmpty())
            notices.add("this node takes no jobs now, since " + availability.reason());
        String network = startup.transport.network().interfaces().stream()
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
                isolation.isPresent(),
                notices);
    }

    private boolean isOutsideThePoolsNetwork() {
        Routes routes = startup.transport.routes();
        return roster.others().stream()
                .flatMap(node -> routes.to(node.id()).stream())
                .anyMatch(route -> !route.isPlain());
    }

    /** It ends by itself, in case the command that asked is interrupted. */
    private void windDownAndEnd(Request.WindDown order) {
        parting = order.parting();
        windDown(order.now() ? Duration.ZERO : Availability.LONGEST_GRACE);
        scheduler.after(ANSWER_TIME, () -> departure.complete(STOPPED));
    }

    boolean isRestarting() {
        return parting == Request.Parting.RESTART;
    }

    private void windDown(Duration grace) {
        String reason = departure.getNow(STOPPED);
        Failure ending = ousted().getNow(Failure.tryAgain(
                "the job ended with its agent",
                "the agent on this machine was stopped",
                "run `potluck start`, then the job again"));
        boolean forGood = ousted().isDone() || !tenure.equals(Tenure.UNLIMITED);
        if (parting != Request.Parting.RESTART) takings.stop();
        new WindDown(scheduler, roster, availability, grants, jobs)
                .run(
                        reason,
                        ousted().isDone() ? Duration.ZERO : grace,
                        ending,
                        forGood ? Request.Parting.LEAVE : parting);
    }

    /** Ends this node's jobs and those that run here, or puts them off; tells the pool; and saves what is unsaved. */
    public synchronized void stop() {
        if (!stopping.complete(departure.getNow(STOPPED))) return;
        LOG.info("stopping");
        windDown(GRACE_AFTER_SIGNAL);
        if (parting == Request.Parting.RESTART) {
            // With no goodbye, after which peers would give up the jobs that go on.
            Quietly.close(guests::save);
            Quietly.close(memory::saveAll);
            return;
        }
        recruiter.close();
        mounter.close();
        Quietly.close(server);
        dashboard.close();
        desk.close();
        startup.membership.close();
        startup.transport.close();
        for (Closeable last : List.<Closeable>of(guests::save, memory::saveAll, share, supervisors)) {
            try {
                last.close();
            } catch (IOException e) {
                LOG.warn("cannot save the node's state: {}", e.toString());
            }
        }
        Quietly.deleteTree(home.runtimeDir().resolve("jobs"));
    }

    /** Agents on one kernel, as in containers, would each pin their first job to the same core. */
    private static boolean sharesProcessors(Roster roster) {
        String kernel = roster.self().machine().kernel();
        return roster.others().stream()
                .anyMatch(other -> other.slots() > 0 && other.machine().kernel().equals(kernel));
    }
}
