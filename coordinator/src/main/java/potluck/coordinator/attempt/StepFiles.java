package potluck.coordinator.attempt;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import potluck.coordinator.kept.KeptFiles;
import potluck.coordinator.kept.KeptStep;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobBundles;
import potluck.coordinator.plan.Layout;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.plan.Surprises;
import potluck.coordinator.workspace.MountPlaces;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.platform.Resources;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.Moment;

/**
 * Finds the workers for each step of one allocation. Steps share mounts wherever those show all that the step
 * needs, so most start with no staging at all. A step on copies has its own, and brings back its own results.
 * The one step of {@code run} uses the allocation's own workers. So do an array's tasks, until the code that those have is out of date.
 */
final class StepFiles implements Closeable {
    private static final int SPARE_SETS = 4;

    private final Preparer preparer;
    private final JobContext allocation;
    private final Preparer.Prepared whole;
    private final Connected connected;
    private final StagedWorkers first;
    private final Workspaces.Destination results;
    // The one that was used last comes first.
    private final Deque<StagedWorkers> later = new ArrayDeque<>();
    private boolean closed;

    StepFiles(Preparer preparer, JobContext allocation, Preparer.Prepared whole, Workspaces.Destination results) {
        this.preparer = preparer;
        this.allocation = allocation;
        this.whole = whole;
        connected = whole.connected();
        first = whole.staged();
        this.results = results;
    }

    /** Blocks. {@code use} gets the result before anything can close it. */
    void prepare(
            JobContext step,
            Attempt attempt,
            List<Host> hosts,
            Moment editsFrom,
            Resources resources,
            Consumer<Preparer.Prepared> use)
            throws IOException {
        Submission submission = step.submission();
        if (allocation.source().request().hasOneStep()
                || (submission.equals(allocation.submission()) && first.hasCurrentCode())) {
            use.accept(whole.lent());
            return;
        }
        Layout layout = preparer.layOut(submission, connected.network(), hosts, connected.overlay() != null);
        Surprises.of(submission, layout).forEach(step.output()::warnOnce);
        JobBundles bundles = resources.add(preparer.pack(step, hosts, connected.files()));
        Set<NodeId> nodes = layout.workers();
        if (nodes.isEmpty() && !step.spec().files().isSharedDirectory()) {
            use.accept(Preparer.Prepared.borrowing(connected, layout, bundles, first));
        } else if (hasUsersFiles(step)
                && hasUsersFiles(allocation)
                && layout.workerHosts().stream()
                        .allMatch(
                                host -> bundles.softwareOn(layout.self(), host).isPresent())) {
            share(step, attempt, layout, bundles, use);
        } else {
            Workspaces.Destination own =
                    new Workspaces.Destination(submission.request().root(), results.replaced(), editsFrom);
            StagedWorkers staged =
                    resources.add(preparer.stage(step, step.source(), attempt, connected, layout, bundles, own));
            use.accept(Preparer.Prepared.owning(connected, layout, staged));
        }
    }

    /** For a step that has outlived an earlier agent. */
    synchronized Preparer.Prepared resume(JobContext step, KeptStep kept, Resources resources) {
        Layout layout = kept.plan().layout();
        KeptFiles files = kept.files();
        if (files == null) return Preparer.Prepared.borrowing(connected, layout, JobBundles.NONE, first);
        if (kept.sharesFiles()) {
            Attempt orderedUnder = files.orders().get(0).attempt();
            StagedWorkers shared = later.stream()
                    .filter(staged -> staged.areOf(orderedUnder))
                    .findFirst()
                    .orElse(null);
            if (shared == null) {
                shared = preparer.reach(allocation, orderedUnder, connected, layout, files, results);
                later.push(shared);
            }
            return Preparer.Prepared.borrowing(connected, layout, JobBundles.NONE, shared);
        }
        Workspaces.Destination own = new Workspaces.Destination(
                step.source().request().root(), results.replaced(), Moment.at(kept.editsFromNanos()));
        return Preparer.Prepared.owning(
                connected, layout, resources.add(preparer.reach(step, kept.attempt(), connected, layout, files, own)));
    }

    private static boolean hasUsersFiles(JobContext job) {
        return !job.spec().files().isCopies() && !job.spec().files().isSharedDirectory();
    }

    private synchronized void share(
            JobContext step, Attempt attempt, Layout layout, JobBundles bundles, Consumer<Preparer.Prepared> use)
            throws IOException {
        if (closed) throw new IOException("its allocation has ended");
        List<String> places = MountPlaces.of(
                        JobSpec.Sharing.WORKSPACE,
                        results.directory(),
                        connected.files().rights().permissions())
                .places();
        StagedWorkers found = Stream.concat(later.stream(), Stream.of(first))
                .filter(staged -> staged.canServe(layout.workers(), bundles, places))
                .findFirst()
                .orElse(null);
        if (found == null)
            found = preparer.stage(allocation, step.source(), attempt, connected, layout, bundles, results);
        if (found != first) {
            later.remove(found);
            later.push(found);
        }
        use.accept(Preparer.Prepared.borrowing(connected, layout, bundles, found));
        List<StagedWorkers> unwanted = later.stream()
                .filter(staged -> !staged.isInUse())
                .skip(SPARE_SETS + (long) connected.layout().hosts().size())
                .toList();
        later.removeAll(unwanted);
        unwanted.forEach(StagedWorkers::close);
    }

    @Override
    public synchronized void close() {
        closed = true;
        later.forEach(StagedWorkers::close);
    }
}
