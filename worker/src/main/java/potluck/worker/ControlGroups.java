package potluck.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.host.Processes;
import potluck.platform.host.ServiceProcess;
import potluck.platform.host.SystemFiles;

/**
 * Has the kernel enforce the memory limit, where a version 2 control group with the memory controller is
 * delegated to this agent alone, as systemd does with {@code Delegate=yes}.
 */
final class ControlGroups {
    private static final Logger LOG = LoggerFactory.getLogger(ControlGroups.class);
    private static final String AGENT_LEAF = "potluck-agent";

    private final @Nullable Path jobs;
    private final AtomicInteger made = new AtomicInteger();

    /** One job's group. */
    record Group(Path directory) {
        boolean ranOutOfMemory() {
            return SystemFiles.numberField(SystemFiles.read(directory.resolve("memory.events")), "oom_kill ") > 0;
        }

        void remove() {
            if (!directory.toFile().delete()) LOG.debug("cannot remove {}", directory);
        }
    }

    private ControlGroups(@Nullable Path jobs) {
        this.jobs = jobs;
    }

    static ControlGroups ofThisProcess(long memoryBytes) {
        String name = SystemFiles.field(SystemFiles.read("/proc/self/cgroup"), "0::")
                .replaceFirst("/" + AGENT_LEAF + "$", "");
        Path own = Path.of("/sys/fs/cgroup", name);
        boolean delegated = name.length() > 1
                && SystemFiles.read(own.resolve("cgroup.controllers")).contains("memory")
                && Files.isWritable(own.resolve("cgroup.subtree_control"));
        // A terminal's group is writable too, but the shell is in it, and controllers need an empty parent.
        Set<String> ours = Stream.concat(
                        Stream.of(ProcessHandle.current()), ServiceProcess.above(ProcessHandle.current()).stream())
                .map(process -> Long.toString(process.pid()))
                .collect(Collectors.toSet());
        List<String> members = SystemFiles.read(own.resolve("cgroup.procs"))
                .lines()
                // In this order, since a helper of the agent's may end at any moment.
                .filter(pid -> !isDescendant(pid) && Processes.isAlive(Long.parseLong(pid)))
                .toList();
        if (!delegated || !ours.containsAll(members)) return new ControlGroups(null);
        try {
            Path leaf = Files.createDirectories(own.resolve(AGENT_LEAF));
            for (String pid :
                    SystemFiles.read(own.resolve("cgroup.procs")).lines().toList()) move(pid, leaf);
            Files.writeString(own.resolve("cgroup.subtree_control"), "+memory");
            Path jobs = Files.createDirectories(own.resolve("potluck-jobs"));
            Files.writeString(jobs.resolve("cgroup.subtree_control"), "+memory");
            Files.writeString(jobs.resolve("memory.max"), Long.toString(memoryBytes));
            if (Files.exists(jobs.resolve("memory.swap.max"))) Files.writeString(jobs.resolve("memory.swap.max"), "0");
            LOG.info("the kernel limits jobs' memory in {}", jobs);
            return new ControlGroups(jobs);
        } catch (IOException e) {
            LOG.info("no control group, so memory is limited by watching: {}", e.toString());
            return new ControlGroups(null);
        }
    }

    private static void move(String pid, Path group) throws IOException {
        try {
            Files.writeString(group.resolve("cgroup.procs"), pid);
        } catch (IOException e) {
            if (Processes.isAlive(Long.parseLong(pid))) throw e;
        }
    }

    private static boolean isDescendant(String pid) {
        return ProcessHandle.current()
                .descendants()
                .anyMatch(child -> Long.toString(child.pid()).equals(pid));
    }

    Optional<Group> create() {
        if (jobs == null) return Optional.empty();
        try {
            return Optional.of(new Group(Files.createDirectories(
                    jobs.resolve(ProcessHandle.current().pid() + "-" + made.incrementAndGet()))));
        } catch (IOException e) {
            LOG.warn("no control group for this job: {}", e.toString());
            return Optional.empty();
        }
    }
}
