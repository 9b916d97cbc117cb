package potluck.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.allocation.StepReport;
import potluck.core.workspace.Places;
import potluck.mesh.membership.Roster;
import potluck.mpi.Libraries;
import potluck.mpi.OwnSystem;
import potluck.mpi.Python;
import potluck.node.jobnet.NetworkChooser;
import potluck.node.jobnet.OverlayEnd;
import potluck.node.jobnet.Overlays;
import potluck.node.jobnet.PortLeases;
import potluck.node.process.CoreFiles;
import potluck.node.process.JobGpus;
import potluck.node.process.JobHosts;
import potluck.node.process.JobIdentity;
import potluck.node.process.JobProcesses;
import potluck.node.process.NodeStep;
import potluck.node.process.Sandbox;
import potluck.node.process.StepSite;
import potluck.node.process.Supervision;
import potluck.node.process.Supervisors;
import potluck.node.reservation.SlotGrants;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.host.Commands;
import potluck.platform.host.Gpus;
import potluck.platform.state.Home;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OutageTerms;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.job.StepOrder;
import potluck.protocol.process.ProcessSpec;
import potluck.share.ReceivedJob;
import potluck.share.Share;

/** Decides how another node's job runs here, or a sandboxed one of this node's: its sandbox, its priority, its limits and its environment. */
public final class WorkerLauncher {
    private static final int NICENESS = 15;
    private static final Duration SIGNAL_WAIT = Duration.ofMillis(300);
    private static final String HOME = "home";
    private static final String TEMP = "tmp";

    private final Scheduler scheduler;
    private final Supervisors supervisors;
    private final @Nullable Sandbox sandbox;
    private final ResourceLimiter limiter;
    private final PortLeases ports;
    private final Overlays overlays;
    private final PerAllocation<OverlayEnd> networks = new PerAllocation<>(OverlayEnd::close);
    private final Mounter mounter;
    private final Roster roster;
    private final Future<String> stopping;
    private final Gpus gpus;

    /** {@code sandbox} is null with {@code --no-sandbox}. {@code stopping} gives the reason once this agent stops. */
    public WorkerLauncher(
            Scheduler scheduler,
            Supervisors supervisors,
            @Nullable Sandbox sandbox,
            ResourceLimiter limiter,
            PortLeases ports,
            Overlays overlays,
            Mounter mounter,
            Roster roster,
            Future<String> stopping,
            Gpus gpus) {
        this.gpus = gpus;
        this.stopping = stopping;
        this.scheduler = scheduler;
        this.mounter = mounter;
        this.supervisors = supervisors;
        this.sandbox = sandbox;
        this.limiter = limiter;
        this.ports = ports;
        this.overlays = overlays;
        this.roster = roster;
    }

    /** Fails if the job needs an interpreter that this node lacks. */
    void checkInterpreter(JobProtocol.Order order) {
        String name = order.interpreter();
        if (name == null) return;
        Path found = Commands.find(name, searchPath())
                .orElseThrow(() -> Failure.cannot(
                                "it has no " + name,
                                "it cannot run the submitter's, or the job has --no-software",
                                "install " + name + " there")
                        .exception());
        if (order.mpi4py() == null) return;
        Optional<String> own = Python.mpiModule(OwnSystem.ROOT, found, Map.of())
                .flatMap(module -> Libraries.of(OwnSystem.ROOT, module, "").mpiName());
        if (!own.equals(Optional.of(order.mpi4py()))) {
            throw Failure.cannot(
                            "its " + name + " has no fitting mpi4py",
                            own.map(library -> "its mpi4py is built for " + library + ", and the submitter's for "
                                            + order.mpi4py())
                                    .orElse("mpi4py is not installed for " + found),
                            "install the same mpi4py there (sudo apt install python3-mpi4py)")
                    .exception();
        }
    }

    /** Gives its location, or null if the job uses this machine's networks. Whatever its submitter asks, the volunteer's choice holds. */
    @Nullable
    String joinNetwork(JobProtocol.Order order, SlotGrants.Grant grant, Resources joined, Consumer<Failure> onBroken)
            throws IOException {
        if (isOwn(grant)) return overlays.locationOf(order.slotsOf()).orElse(null);
        if (order.overlay().isEmpty() && !NetworkChooser.isolatesGuests(roster, roster.self())) return null;
        OverlayEnd end = joined.add(networks.use(
                        grant,
                        () -> overlays.join(
                                order.slotsOf(),
                                order.overlay(),
                                order.outages().patienceMillis(),
                                onBroken)))
                .value();
        if (order.attempt().equals(order.slotsOf())) end.onBroken(onBroken);
        return end.location();
    }

    private boolean isOwn(SlotGrants.Grant grant) {
        return grant.submitter().equals(roster.self().id());
    }

    /** Clears away what an earlier agent has left of each allocation, now or when that ends. */
    void recover(List<SlotGrants.Grant> grants) throws IOException {
        mounter.scratches.recover(grants);
        for (SlotGrants.Grant grant : grants) {
            Runnable discard = () -> overlays.discard(grant.attempt());
            if (!grant.onEnd(discard)) discard.run();
        }
    }

    /** Ends what is kept of that order. A job of this node's own has more than that here, which its coordinator ends. */
    void discard(JobProtocol.Order order, NodeId submitter) {
        if (submitter.equals(roster.self().id())) mounter.endHolders(order);
        else supervisors.discard(order.attempt());
    }

    PortLeases.Lease takeMeetingPorts() {
        return ports.takeForMeeting();
    }

    JobMounts newMounts(JobProtocol.Order order, SubmitterLink submitter, LongSupplier mpiCalls) {
        return new JobMounts(mounter, submitter, order, mpiCalls);
    }

    private String searchPath() {
        return Arrays.stream(Commands.searchPath().split(":"))
                .filter(directory ->
                        directory.startsWith("/") && (sandbox == null || Sandbox.shows(Path.of(directory))))
                .distinct()
                .collect(Collectors.joining(":"));
    }

    private List<ProcessSpec.Variable> environment(String root) {
        return List.of(
                ProcessSpec.Variable.set("PATH", searchPath()),
                // For pmi.c.
                ProcessSpec.Variable.set("POTLUCK_WRAPPERS", sandbox == null ? root : Sandbox.NATIVE),
                ProcessSpec.Variable.set("HOME", root + "/" + HOME),
                ProcessSpec.Variable.set("TMPDIR", root + "/" + Sandbox.MPI_TEMP));
    }

    /** {@code framesHad} is negative unless the submitter knows that the step's processes run already. */
    StepSite siteFor(
            JobProtocol.Order order,
            int number,
            long framesHad,
            ReceivedJob files,
            SlotGrants.Grant grant,
            JobMounts mounted) {
        // The word that it has begun may have been lost with an agent.
        boolean hasBegun = order.outages().resumes() && supervisors.isKept(order.attempt(), number);
        return new GuestSite(order, number, hasBegun ? Math.max(0, framesHad) : framesHad, files, grant, mounted);
    }

    /** One step's processes, under this node's limits. */
    private final class GuestSite implements StepSite {
        private record Opened(
                Path directory, StepScratch scratch, ResourceLimiter.Watch watch, boolean spawns, boolean isScript) {}

        private final JobProtocol.Order order;
        private final int number;
        private final long framesHad;
        private final ReceivedJob files;
        private final SlotGrants.Grant grant;
        private final JobMounts mounted;
        private final AtomicBoolean hasStarted = new AtomicBoolean();
        private final Resources held = new Resources();
        private volatile @Nullable Opened opened;

        GuestSite(
                JobProtocol.Order order,
                int number,
                long framesHad,
                ReceivedJob files,
                SlotGrants.Grant grant,
                JobMounts mounted) {
            this.number = number;
            this.framesHad = framesHad;
            this.order = order;
            this.files = files;
            this.grant = grant;
            this.mounted = mounted;
        }

        @Override
        public JobProcesses open(StepOrder.Setup setup, NodeStep.Listener listener, Consumer<Failure> onExcess)
                throws IOException {
            OutageTerms outages = order.outages();

            StepScratch scratch = held.add(StepScratch.in(files.tempDir()));
            Path directory =
                    outages.kept() ? supervisors.keptDirectory(order.attempt(), number) : supervisors.newDirectory();
            String root = sandbox == null ? RawPaths.text(directory) : Sandbox.ROOT;
            if (setup.hostfile() != null)
                Files.writeString(directory.resolve(StepOrder.Setup.HOSTFILE), setup.hostfile());
            if (setup.takesCommands())
                held.add(new ScriptSocket(scheduler, mounted.submitter(), order.slotsOf(), directory));
            // A launcher with no slot here has no lease to go by.
            LongSupplier leaseLeft = grant.slots() == 0 && outages.patienceMillis() > 0
                    ? outages::patienceMillis
                    : grant.leaseLeft(scheduler);
            List<Supervisors.RankGroup> ranks = Supervisors.RankGroup.at(
                    root,
                    setup.ranks(),
                    environment(root),
                    List.of(ProcessSpec.Variable.set(
                            "TMPDIR",
                            sandbox == null || mounted.view().servesTemp() ? root + "/" + TEMP : Places.TEMP)));
            if (sandbox == null) ranks = JobHosts.preloaded(ranks, directory, setup.addresses());
            else JobHosts.writeHosts(directory, setup.addresses());
            JobProcesses processes = supervisors.open(
                    directory,
                    ownGpus().shownTo(ranks, setup.gpusPerRank(), sandbox != null),
                    sandbox == null ? listener : limiter.explainingThreadLimit(listener),
                    new Supervision(leaseLeft, outages.kept(), framesHad));

            ResourceLimiter.Watch watch = held.add(limiter.watch(
                    processes,
                    Stream.concat(
                                    files.scratch().stream(),
                                    Stream.of(mounted.scratch().directory()))
                            .toList(),
                    grant.resources().memoryBytes(),
                    sandbox != null,
                    onExcess));
            opened = new Opened(directory, scratch, watch, setup.spawns(), setup.takesCommands());
            return processes;
        }

        @Override
        public boolean resumes() {
            return order.outages().resumes();
        }

        @Override
        public void checkLimits(boolean hasFailed) {
            Opened step = opened;
            if (step == null) return;
            if (hasFailed) step.watch().explainDeath();
            step.watch().checkDisk();
        }

        /**
         * A batch system or a shutdown signals the ranks and the agent at once. The launcher may notice first, and the job
         * would then count as failed, not as one to run again.
         */
        @Override
        public List<StepReport> lastReports(boolean inDoubt) throws IOException {
            checkLimits(false);
            List<StepReport> reports = new ArrayList<>();
            Opened step = opened;
            if (step != null)
                step.scratch().leftInHome().map(StepReport.LeftInHome::new).ifPresent(reports::add);
            if (inDoubt)
                Futures.within(SIGNAL_WAIT, stopping)
                        .map(StepReport.Leaving::new)
                        .ifPresent(reports::add);
            return reports;
        }

        @Override
        public ProcessSpec specOf(JobCommand daemon) throws IOException {

            Opened step = Objects.requireNonNull(opened);
            PortLeases.Lease taken = held.add(ports.takeFor(daemon));
            boolean isFirst = !hasStarted.getAndSet(true) && framesHad < 0;
            StepScratch own = isFirst ? step.scratch() : held.add(StepScratch.in(files.tempDir()));
            SandboxView view = mounted.view();
            List<Sandbox.Mount> mounts =
                    new ArrayList<>(List.of(new Sandbox.Mount(Sandbox.MPI_TEMP, own.temp(), true)));
            if (sandbox == null || view.servesTemp())
                mounts.add(new Sandbox.Mount(TEMP, mounted.scratch().temp(), true));
            // Each mount takes time, and ranks that have all at its own path need neither.
            if (order.ownPaths().workspace() == null || order.ownPaths().software() == null)
                mounts.addAll(List.of(
                        new Sandbox.Mount(Share.WORK, mounted.workDir(files), true),
                        new Sandbox.Mount(HOME, step.scratch().home(), true)));
            order.bundles().stream()
                    .filter(bundle -> !bundle.equals(Share.AHEAD))
                    .forEach(bundle -> mounts.add(new Sandbox.Mount(bundle, files.root(bundle), false)));
            ProcessSpec.Builder spec = sandbox == null
                    ? unconfined(step, daemon, taken.port(), mounts, isFirst)
                    : confined(daemon, taken.port());
            // Where other agents of this machine lend some of the slots, their cores are not known here.
            spec.niceness(isOwn(grant) ? 0 : NICENESS)
                    .processors(order.ranks() > grant.slots() ? List.of() : grant.processors())
                    .controlGroup(step.watch().controlGroup())
                    .mounts(mounted.location())
                    // A script may need the Internet, and has no ranks to reach.
                    .network(
                            step.isScript() && !NetworkChooser.isolatesGuests(roster, roster.self())
                                    ? null
                                    : mounted.network());
            return sandbox == null
                    ? spec.build()
                    : sandbox.wrap(spec.build(), mounts, view.in(own), identity(), step.directory(), ownGpus());
        }

        private JobGpus ownGpus() {
            return new JobGpus(gpus, gpus.at(grant.gpus()));
        }

        private JobIdentity identity() {
            String home = Optional.ofNullable(order.ownPaths().workspace())
                    .map(OwnPaths.Workspace::home)
                    .or(() -> Optional.ofNullable(order.ownPaths().software()).map(OwnPaths.Software::home))
                    .orElse(Sandbox.ROOT + "/" + HOME);
            return new JobIdentity(order.hostname(), order.user(), order.uid(), home);
        }

        private ProcessSpec.Builder confined(JobCommand daemon, int freePort) {
            // In its own namespace the limit counts only the job's processes, so it stops a fork bomb at once.
            return daemon.at(Sandbox.ROOT, freePort, environment(Sandbox.ROOT))
                    .limits(List.of(
                            CoreFiles.limitForGuests(),
                            new ProcessSpec.Limit(ProcessSpec.Resource.PROCESSES, limiter.taskLimit(), true)));
        }

        private ProcessSpec.Builder unconfined(
                Opened step, JobCommand daemon, int freePort, List<Sandbox.Mount> mounts, boolean isFirst)
                throws IOException {
            Path directory = step.directory();
            // By short paths: MPI puts sockets in one of them, and their names are limited.
            if (isFirst) {
                for (Sandbox.Mount mount : mounts)
                    Files.createSymbolicLink(directory.resolve(mount.name()), mount.directory());
            }
            String root = RawPaths.text(directory);
            return daemon.at(root, freePort, environment(root))
                    .limits(List.of(CoreFiles.limitForGuests()))
                    .uid(step.spawns() && order.uid() != Home.uid() ? order.uid() : -1)
                    .hostname(order.hostname().equals(roster.self().machine().hostname()) ? null : order.hostname());
        }

        @Override
        public void detach() {
            Optional.ofNullable(opened).ifPresent(step -> step.watch().close());
        }

        @Override
        public void close() {
            held.close();
        }
    }
}
