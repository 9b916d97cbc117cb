package potluck.worker;

import java.io.Closeable;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.Quantities;
import potluck.node.process.JobProcesses;
import potluck.node.process.NodeStep;
import potluck.node.process.Sandbox;
import potluck.platform.FullDisk;
import potluck.platform.host.DiskUse;
import potluck.platform.host.Machine;
import potluck.platform.host.ProcessTree;
import potluck.platform.host.SystemFiles;
import potluck.platform.settings.Settings;
import potluck.platform.time.Scheduler;

/**
 * Holds other people's jobs to what the volunteer gives. Memory is shared by all of them, and the one that is furthest beyond what it reserved goes first; processes and scratch space are counted for each job.
 */
public final class ResourceLimiter {
    private static final Duration INTERVAL = Duration.ofMillis(500);
    // One short call can take a whole disk, and leave no trace in the counters of its process.
    private static final int MOST_QUIET_LOOKS = 10;
    private static final int THREADS_PER_PROCESS = 4;

    // A walk through many files is repeated less often, so that watching stays cheap.
    private static final int PAUSE_PER_WALK_TIME = 20;

    private final Scheduler scheduler;
    private final long memoryBytes;
    private final long scratchBytes;
    private final int processes;
    private final ControlGroups controlGroups;
    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();

    private @Nullable ProcessTree tree;
    private long treeAtMillis;

    public ResourceLimiter(Scheduler scheduler, Settings settings, Machine machine) {
        this.scheduler = scheduler;
        memoryBytes = settings.memory(machine.memory());
        scratchBytes = settings.scratchBytes();
        processes = settings.processes();
        controlGroups = ControlGroups.ofThisProcess(memoryBytes);
    }

    /** One pass serves all jobs. */
    private synchronized ProcessTree recentTree() {
        if (tree == null || scheduler.millis() - treeAtMillis >= INTERVAL.toMillis() * 9 / 10) {
            treeAtMillis = scheduler.millis();
            tree = new ProcessTree();
        }
        return tree;
    }

    /** What the kernel holds a sandboxed job to, threads included. */
    int taskLimit() {
        return processes * THREADS_PER_PROCESS;
    }

    private String threadLimit() {
        return "a job may have " + taskLimit() + " threads and processes together there, which is "
                + THREADS_PER_PROCESS + " times --processes";
    }

    /** For a sandboxed job, which can reach the limit on threads and die of it between two looks. */
    NodeStep.Listener explainingThreadLimit(NodeStep.Listener listener) {
        return new ThreadLimitHint(listener, threadLimit());
    }

    private static long threadsOf(List<Long> pids) {
        return pids.stream()
                .mapToLong(pid -> SystemFiles.numberField(SystemFiles.read("/proc/" + pid + "/status"), "Threads:"))
                .sum();
    }

    Watch watch(
            JobProcesses job, List<Path> scratch, long reservedBytes, boolean sandboxed, Consumer<Failure> onExcess) {
        return new Watch(job, scratch, reservedBytes, sandboxed, onExcess);
    }

    /** A process can hide its {@code smaps_rollup} but not its status, and before Linux 5.3 only the status has the figure. */
    static long ownKibibytes(String rollup, Supplier<String> status) {
        return SystemFiles.numberField(rollup, "SwapPss:")
                + (rollup.contains("Pss_Anon:")
                        ? SystemFiles.numberField(rollup, "Pss_Anon:")
                        : SystemFiles.numberField(status.get(), "RssAnon:"));
    }

    /** One job under watch. */
    final class Watch implements Closeable {
        private final JobProcesses job;
        private final List<Path> scratch;
        private final long reservedBytes;
        private final boolean sandboxed;
        private final Consumer<Failure> onExcess;
        private final Optional<ControlGroups.Group> group = controlGroups.create();
        private final Scheduler.Timer ticker;
        private volatile long memory;
        private long nextWalkAt;
        private List<String> activity = List.of();
        private int quietLooks;
        private boolean isWalkDue;

        private Watch(
                JobProcesses job,
                List<Path> scratch,
                long reservedBytes,
                boolean sandboxed,
                Consumer<Failure> onExcess) {
            this.reservedBytes = reservedBytes;
            this.job = job;
            this.scratch = scratch;
            this.sandboxed = sandboxed;
            this.onExcess = onExcess;
            watches.add(this);
            ticker = scheduler.every(INTERVAL, () -> excess().ifPresent(onExcess));
        }

        /** The directory of the control group that the job is to enter, if there is one. */
        @Nullable
        String controlGroup() {
            return group.map(own -> own.directory().toString()).orElse(null);
        }

        /** Call this before reporting that a rank died: the kernel may have enforced the limit itself. */
        void explainDeath() {
            if (group.filter(ControlGroups.Group::ranOutOfMemory).isPresent()) onExcess.accept(tooMuchMemory());
        }

        /** Few programs check their writes, so a disk that is full may have cut a result short in silence. */
        void checkDisk() {
            FullDisk.whyFull(scratch.get(0))
                    .ifPresent(cause -> onExcess.accept(Failure.cannot(
                            "its disk is full, so the files that the job wrote there may be cut short",
                            cause,
                            "run the job again without that node (--exclude), or ask its volunteer to make room")));
        }

        /** A job that has not run has not grown. On a machine that is too busy for it, measuring would only hold it up more. */
        private boolean hasRun(List<String> now) {
            quietLooks = now.equals(activity) ? (quietLooks + 1) % MOST_QUIET_LOOKS : 0;
            activity = now;
            return quietLooks == 0;
        }

        private Optional<Failure> excess() {
            explainDeath();
            ProcessTree machine = recentTree();
            List<Long> pids = job.processes(machine);
            boolean hasRun = hasRun(machine.activityOf(pids));
            isWalkDue |= hasRun;
            if (hasRun) checkDisk();
            if (pids.size() > processes)
                return over(
                        "processes",
                        "it had " + pids.size() + ", and a job may have " + processes + " there",
                        "processes");
            // The kernel refuses the next thread, and many programs then hang or fail without saying why.
            if (hasRun && sandboxed && threadsOf(pids) >= taskLimit())
                return over("threads", threadLimit(), "processes");
            if (hasRun) memory = memoryOf(pids);
            boolean largest =
                    watches.stream().allMatch(other -> other.memory - other.reservedBytes <= memory - reservedBytes);
            if (largest && watches.stream().mapToLong(each -> each.memory).sum() > memoryBytes)
                return Optional.of(tooMuchMemory());
            long start = scheduler.millis();
            if (start < nextWalkAt || !isWalkDue) return Optional.empty();
            isWalkDue = false;
            long used = scratch.stream().mapToLong(DiskUse::of).sum() + DiskUse.ofUnlinked(pids, scratch.get(0));
            nextWalkAt = start + (scheduler.millis() - start) * PAUSE_PER_WALK_TIME;
            return used <= scratchBytes
                    ? Optional.empty()
                    : over(
                            "scratch space",
                            "its files took " + Quantities.formatSize(used) + ", and a job may have "
                                    + Quantities.formatSize(scratchBytes) + " there",
                            "scratch");
        }

        /** What only the job's end would free. Pages that its processes share are counted once. */
        private long memoryOf(List<Long> pids) {
            long own = 0;
            long shared = 0;
            long inSharedFiles = 0;
            for (long pid : pids) {
                String pages = SystemFiles.read("/proc/" + pid + "/smaps_rollup");
                own += ownKibibytes(pages, () -> SystemFiles.read("/proc/" + pid + "/status"));
                shared += SystemFiles.numberField(pages, "Pss_Shmem:");
                File sharedFiles = new File("/proc/" + pid + "/root/dev/shm");
                if (sandboxed
                        && inSharedFiles == 0
                        && new File("/proc/" + pid + "/root" + Sandbox.JOB_DIRECTORY).exists()) {
                    inSharedFiles = sharedFiles.getTotalSpace() - sharedFiles.getFreeSpace();
                }
            }
            return own * 1024 + Math.max(shared * 1024, inSharedFiles);
        }

        private Failure tooMuchMemory() {
            return over("memory", "jobs may use " + Quantities.formatSize(memoryBytes) + " there", "memory")
                    .orElseThrow();
        }

        private Optional<Failure> over(String what, String cause, String option) {
            return Optional.of(Failure.cannot(
                    "the job went over the limit on " + what,
                    cause,
                    "spread the job over more nodes, or ask that node's volunteer to raise --" + option));
        }

        @Override
        public void close() {
            ticker.cancel();
            watches.remove(this);
            group.ifPresent(ControlGroups.Group::remove);
        }
    }
}
