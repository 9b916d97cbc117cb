package potluck.share.live;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;
import potluck.platform.host.Processes;
import potluck.platform.host.SystemFiles;

/**
 * Tells whether a descriptor that is being closed is the last of its open file. FUSE says so only after close has
 * returned, so this looks in {@code /proc} for a copy: a descriptor, a mapping, or one on its way through a socket. Any
 * doubt means that there is one. Processes are named by the id of any of their threads.
 *
 * @param inode the file's number, as the kernel has it
 * @param openForMillis how long ago the opener opened it
 * @param otherOpeners those who have opened the same file for themselves
 */
record LastClose(long inode, long closer, long opener, LongSupplier openForMillis, List<Long> otherOpeners) {
    private static final int MOST_LOOKS = 5;
    private static final long MILLIS_PER_TICK = 10;
    // Of the fields of stat that follow the name.
    private static final int START_TIME = 19;
    private static final int MAPPED_INODE = 4;

    /** It may block until the close is answered, if that is a part of an exec. */
    boolean isCertain() {
        // This is the usual case of a child that closes what it has inherited.
        if (hasDescriptor(proc(opener))) return false;
        String sandbox = namespaceOf(closer);
        if (sandbox.isEmpty()) return false;
        Set<Long> seen = new HashSet<>();
        // A copy can move to a new process, or to one that was looked at already, so the last look must bring no news.
        for (int look = 0; look < MOST_LOOKS; look++) {
            List<Long> processes = Processes.all().stream()
                    .filter(pid -> namespaceOf(pid).equals(sandbox))
                    .toList();
            if (processes.stream().anyMatch(pid -> !hasOnlyItsOwn(pid) && hasFile(pid))) return false;
            if (!seen.addAll(processes)) return true;
        }
        return false;
    }

    private static Path proc(long pid) {
        return Path.of("/proc/" + pid);
    }

    private static String namespaceOf(long pid) {
        try {
            return Files.readSymbolicLink(proc(pid).resolve("ns/pid")).toString();
        } catch (IOException e) {
            return "";
        }
    }

    private static boolean hasThread(long pid, long thread) {
        return Files.exists(proc(pid).resolve("task/" + thread));
    }

    /** Another rank that has opened the file itself, and that is too old to have inherited this open file. */
    private boolean hasOnlyItsOwn(long pid) {
        return otherOpeners.stream().anyMatch(thread -> hasThread(pid, thread))
                && !hasThread(pid, opener)
                && !hasThread(pid, closer)
                && Files.exists(proc(opener))
                && leastAgeMillis(pid) > openForMillis.getAsLong();
    }

    private static long leastAgeMillis(long pid) {
        String stat = SystemFiles.read(proc(pid).resolve("stat"));
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
        if (fields.length <= START_TIME) return 0;
        long now = SystemFiles.numberField(SystemFiles.read("/proc/uptime").replace(".", ""), "");
        return (now - Long.parseLong(fields[START_TIME]) - 1) * MILLIS_PER_TICK;
    }

    /** Threads share their descriptors and memory, but one that is ending shows neither. */
    private boolean hasFile(long pid) {
        for (Path thread : SystemFiles.list(proc(pid).resolve("task"))) {
            if (hasDescriptor(thread)) return true;
            try {
                List<String> mappings = Files.readAllLines(thread.resolve("maps"), ISO_8859_1);
                if (mappings.isEmpty()) continue;
                return !Files.isReadable(thread.resolve("fd"))
                        || mappings.stream().anyMatch(line -> isThis(line.split(" ", -1)[MAPPED_INODE]));
            } catch (IOException e) {
                if (Files.exists(thread)) return true;
            }
        }
        return false;
    }

    private boolean hasDescriptor(Path thread) {
        return SystemFiles.list(thread.resolve("fdinfo")).stream()
                .map(SystemFiles::read)
                .anyMatch(facts -> !facts.isEmpty()
                        && (isThis(SystemFiles.field(facts, "ino:"))
                                || SystemFiles.numberField(facts, "scm_fds:") > 0));
    }

    /** Linux tells a descriptor's number from 5.14 on. A 32-bit kernel folds it as {@link Long#hashCode} does. */
    private boolean isThis(String number) {
        return number.isEmpty() || Long.hashCode(Long.parseUnsignedLong(number)) == Long.hashCode(inode);
    }
}
