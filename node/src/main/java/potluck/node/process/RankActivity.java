package potluck.node.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.platform.host.Processes;
import potluck.platform.host.SystemFiles;

/**
 * What a rank does that its observer cannot see, from {@code /proc}.
 *
 * @param isAtWork it has bytes on their way, is stopped, or has a thread that may yet do something by itself
 * @param switches rises whenever one of the program's other threads has run
 */
record RankActivity(boolean isAtWork, long switches) {
    static final RankActivity NONE = new RankActivity(false, 0);

    private static final int QUEUES_COLUMN = 4;
    private static final int INODE_COLUMN = 9;
    private static final int TIMEOUT_ARGUMENT = 4;

    /** The TCP sockets in that process's network whose bytes have not all arrived, as descriptors name them. */
    static Set<String> sendingSockets(long pid) {
        return Stream.of("tcp", "tcp6")
                .flatMap(table -> SystemFiles.read("/proc/" + pid + "/net/" + table)
                        .lines()
                        .skip(1))
                .map(line -> line.strip().split(" +", -1))
                .filter(columns -> columns.length > INODE_COLUMN && !columns[QUEUES_COLUMN].startsWith("00000000:"))
                .map(columns -> "socket:[" + columns[INODE_COLUMN] + "]")
                .collect(Collectors.toSet());
    }

    static RankActivity of(long pid, ObserverMemory memory, Set<String> sendingSockets) {
        Path process = Path.of("/proc/" + pid);
        boolean isAtWork = "TtD".indexOf(Processes.state(pid)) >= 0
                || (!sendingSockets.isEmpty()
                        && SystemFiles.list(process.resolve("fd")).stream()
                                .map(RankActivity::target)
                                .anyMatch(sendingSockets::contains));
        long switches = 0;
        for (Path thread : SystemFiles.list(process.resolve("task"))) {
            String status = SystemFiles.read(thread.resolve("status"));
            // The last is its number inside the sandbox.
            long ownNumber =
                    SystemFiles.numberField(SystemFiles.field(status, "NSpid:").replaceFirst(".*\\s", ""), "");
            if (thread.endsWith(Long.toString(pid)) || memory.mpiThreads().contains(ownNumber)) continue;
            switches += SystemFiles.numberField(status, "voluntary_ctxt_switches:");
            String[] call = SystemFiles.read(thread.resolve("syscall")).split(" ", -1);
            // Only another thread can wake one that waits for a lock with no time limit.
            isAtWork |= !(call.length > TIMEOUT_ARGUMENT
                    && call[0].equals(Integer.toString(memory.futexCall()))
                    && call[TIMEOUT_ARGUMENT].equals("0x0"));
        }
        return new RankActivity(isAtWork, switches);
    }

    private static String target(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString();
        } catch (IOException e) {
            return "";
        }
    }
}
