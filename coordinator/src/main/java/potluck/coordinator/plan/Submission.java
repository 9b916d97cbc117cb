package potluck.coordinator.plan;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import potluck.coordinator.software.JobSoftware;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.allocation.Work;
import potluck.mesh.membership.NodeInfo;
import potluck.mpi.Inspection;
import potluck.mpi.Inspector;
import potluck.mpi.Launcher;
import potluck.mpi.PmiLaunch;
import potluck.platform.Lazy;
import potluck.platform.host.Nic;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.ProgramPart;

/** What is known of a job before it has slots. Making one checks the user's input. A job without MPI has no launcher. */
public record Submission(
        JobRequest request,
        Inspection inspection,
        Optional<Launcher> launcher,
        boolean suitsPmi,
        boolean needsPeers,
        JobEnvironment environment,
        JobFiles files,
        Supplier<JobPermissions> permissions,
        SoftwareFinder software,
        ArrayInputs arrayInputs) {
    public static Submission of(JobRequest request) {
        Path directory = request.origin().directory();
        if (!Files.isDirectory(directory))
            throw Failure.cannot("cannot work in " + directory, "it has been removed", "change to another directory")
                    .exception();
        JobSpec spec = request.spec();
        JobPermissions.check(request);
        Map<String, String> inherited = request.origin().environment();
        Inspection inspection = inspect(request);
        String text = request.role() == JobRequest.Role.SLOTS ? "" : inspection.text(request.command());
        JobEnvironment environment = new JobEnvironment(spec, inherited, text);

        // It fails now if one of them lacks a variable.
        RankProgram.of(request, inspection);
        return new Submission(
                request,
                inspection,
                Optional.ofNullable(inspection.mpi()).map(mpi -> Launcher.of(inspection.system(), mpi)),
                suitsPmi(spec, inspection, environment),
                // Python may have mpi4py and not use it. A compiled MPI program is long to search, and needs none of
                // this.
                (inspection.mpi4py() != null || !inspection.showsItsMpi()) && Meeting.isNeededBy(text),
                environment,
                new JobFiles(request, inspection),
                Lazy.of(() -> new JobPermissions(request, inspection, environment)),
                new SoftwareFinder(spec, directory, request.root(), environment.local(), inspection),
                new ArrayInputs());
    }

    /** {@code --mpi} names a launcher. */
    private static boolean suitsPmi(JobSpec spec, Inspection inspection, JobEnvironment environment) {
        return spec.launch().mpi() == null && PmiLaunch.suits(inspection, environment.local());
    }

    private static Inspection inspect(JobRequest request) {
        JobSpec spec = request.spec();
        Map<String, String> environment = new JobEnvironment(spec, spec.origin().environment(), "").local();
        try {
            return inspect(
                    request, new Inspector(request.system(), spec.origin().directory(), environment));
        } catch (FailureException e) {
            throw spec.image()
                    .filter(any -> spec.isSandboxed())
                    .map(image -> JobSoftware.in(image, e.failure()).exception())
                    .orElse(e);
        }
    }

    private static Inspection inspect(JobRequest request, Inspector inspector) {
        JobSpec spec = request.spec();
        // This machine's loader could not read what it works on.
        if (spec.isHelper()) return inspector.glance(request.command().get(0));
        return switch (request.role()) {
            case SLOTS -> inspector.glance("/bin/sh");
            case SCRIPT_HERE -> inspector.glance(request.command().get(0));
            case SCRIPT_ANYWHERE ->
                inspector.inspect(request.command(), spec.launch().mpi()).withoutLauncher();
            case PROGRAMS ->
                spec.task().parts().stream()
                        .skip(1)
                        .map(part ->
                                inspector.inspect(part.command(), spec.launch().mpi()))
                        .reduce(
                                inspector.inspect(
                                        request.command(), spec.launch().mpi()),
                                Inspection::and);
        };
    }

    /** What one attempt or task does, with its limit. */
    public Work work() {
        return request.work(
                switch (request.role()) {
                    case SLOTS -> Work.Kind.HOLDING;
                    case SCRIPT_HERE, SCRIPT_ANYWHERE -> Work.Kind.SCRIPT;
                    case PROGRAMS -> launcher.isPresent() ? Work.Kind.LAUNCHED : Work.Kind.DIRECT;
                },
                // The ranks of an MPI program would wait for ever for one that has failed.
                request.spec().launch().outlastsFailures() && !inspection.showsItsMpi());
    }

    /** {@code pool} begins with this node. {@code nics} may lack a machine whose network nothing will use. */
    public Layout layOut(List<NodeInfo> pool, List<Host> hosts, Map<NodeId, Nic> nics, boolean overlay) {
        JobSpec spec = request.spec();
        return Layout.of(pool, hosts, nics, overlay, spec.launch().launcherArguments())
                .running(
                        spec.task().parts().stream().map(ProgramPart::ranks).toList(),
                        inspection.maySpawn() || hosts.stream().anyMatch(host -> host.spare() > 0),
                        spec.isSandboxed());
    }

    /** Whether the nodes start the ranks themselves and serve them PMI, so that the launcher is not run. */
    public boolean servesPmi(Layout layout) {
        return suitsPmi && PmiLaunch.suits(layout.launch());
    }

    /**
     * Whether a step is given its job's unused slots to spawn into. An interpreter or a library may spawn with no sign of
     * it, so {@code mpiexec} gets them unless its program plainly forms one world.
     */
    public boolean wantsSpareSlots() {
        return inspection.maySpawn()
                || (request.spec().launch().offersSpareSlots()
                        && launcher.isPresent()
                        && !PmiLaunch.onlyFormsOneWorld(inspection));
    }

    /** The variables and files by which the user has set up the job's MPI. */
    Map<String, String> mpiSettings() {
        Map<String, String> settings = new TreeMap<>(settingsInFiles());
        settings.putAll(environment.mpiSettings());
        return settings;
    }

    Map<String, String> settingsInFiles() {
        return launcher.map(each -> each.settingsInFiles(environment.local())).orElse(Map.of());
    }

    /** What its nodes must be able to do. {@code ownArch} is that of this machine, any of whose programs a script's steps may run. */
    public ProgramNeeds needs(String ownArch) {
        return new ProgramNeeds(
                request.role() == JobRequest.Role.SLOTS
                        ? ownArch
                        : inspection.arch().orElse(null),
                inspection.daemonArch().orElse(null),
                inspection.mpi() != null,
                inspection.mpi4py() != null,
                software.isWanted(),
                request.spec().size().wantsGpus() ? CudaVersion.of(inspection, environment.local()) : 0);
    }

    /** Whether its ranks must reach each other. Those of any step of a script may. */
    public boolean needsNetwork() {
        JobSpec.Ranks ranks = request.spec().size().ranks();
        return launcher.isPresent()
                || (needsPeers && (ranks == null || ranks.max() > 1))
                || request.role() == JobRequest.Role.SLOTS;
    }

    public List<Host> workersAmong(NodeInfo self, List<Host> hosts) {
        return Host.workers(self, hosts, request.spec().isSandboxed());
    }

    List<RankProgram> programs() {
        return RankProgram.of(request, inspection);
    }

    public boolean showsFiles(NodeInfo node) {
        return request.spec().files().areShownOn(node.workspaceObstacle().isEmpty());
    }

    /** Whether ranks on {@code node} run this machine's own software, which is {@code self}. */
    public boolean showsSoftware(NodeInfo self, NodeInfo node) {
        return software.isWanted()
                && JobSoftware.obstacle(request.spec(), self, node).isEmpty();
    }

    /** The interpreter that a worker must have of its own, unless it is shown this machine's. */
    public Optional<String> interpreter() {
        return programs().stream()
                .flatMap(program -> program.interpreter().stream())
                .findFirst();
    }

    public String hostfile(Layout layout) {
        return launcher.map(each -> each.hostfile(layout.launch()))
                .orElseGet(() -> Launcher.plainHostfile(layout.launch()));
    }
}
