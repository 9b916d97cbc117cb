package potluck.agent.process;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import potluck.core.NodeId;
import potluck.platform.host.Processes;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Uptime;

/**
 * Tells a job's processes from all others. The mark is their limit on file locks: the kernel has not used that
 * limit since 2003, every descendant inherits it whatever it does to its session or environment, and
 * {@code /proc} shows it.
 *
 * @param agent nine digits that follow from the node's id, so that a restarted agent knows its leftovers
 * @param job six digits, or empty to mean all of the agent's jobs
 */
record Mark(String agent, String job) {
    private static final long KILL_PATIENCE_MILLIS = 30_000;

    static Mark of(NodeId node) {
        return new Mark(Integer.toString(100_000_000 + Math.floorMod(node.hashCode(), 900_000_000)), "");
    }

    Mark forJob(int number) {
        return new Mark(agent, Integer.toString(100_000 + Math.floorMod(number, 900_000)));
    }

    /** Words that go before a command to mark it. */
    List<String> commandPrefix() {
        // In the agent's own session, a script's `kill 0` would reach the agent.
        return List.of("setsid", "prlimit", "--locks=" + agent + job, "--");
    }

    /** With their descendants, since a process can lower its own limit. A sandbox's first process adopts its orphans. */
    List<Long> processes() {
        List<Long> all = Processes.all();
        Set<Long> found = all.stream().filter(this::isOn).collect(Collectors.toCollection(LinkedHashSet::new));
        if (found.isEmpty()) return List.of();
        Map<Long, List<Long>> children =
                all.stream().filter(pid -> !found.contains(pid)).collect(Collectors.groupingBy(Processes::parent));
        Deque<Long> parents = new ArrayDeque<>(found);
        while (!parents.isEmpty())
            children.getOrDefault(parents.pop(), List.of()).stream()
                    .filter(found::add)
                    .forEach(parents::add);
        return found.stream().filter(Processes::isAlive).toList();
    }

    private boolean isOn(long pid) {
        String limits = SystemFiles.field(SystemFiles.read("/proc/" + pid + "/limits"), "Max file locks");
        int gap = limits.indexOf(' ');
        return gap > 0 && limits.substring(gap).stripLeading().startsWith(agent + job);
    }

    /** Asks the processes to end, gives them {@code grace}, then kills them. Returns when they are gone. */
    void endProcesses(Duration grace) {
        long start = Uptime.millis();
        List<Long> alive = processes();
        if (!grace.isZero()) alive.forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroy));
        // A process that waits for a dead disk cannot die, but with SIGKILL pending it will never run again.
        for (long pause = 1;
                !alive.isEmpty() && Uptime.millis() - start < KILL_PATIENCE_MILLIS;
                pause = Math.min(2 * pause, 50)) {
            if (Uptime.millis() - start >= grace.toMillis()) {
                alive.forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly));
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
            alive = processes();
        }
    }
}
