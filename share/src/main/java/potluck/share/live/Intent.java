package potluck.share.live;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import potluck.core.RawText;
import potluck.platform.RawPaths;
import potluck.protocol.files.FileCall;

/**
 * The system call that a thread is in. FUSE asks for a path one name at a time, and never says why, so this reads both from {@code /proc}.
 *
 * @param flags those of an open
 * @param path absolute, as the thread sees it
 */
record Intent(Kind kind, int flags, String path) {
    enum Kind {
        OPEN,
        STATUS,
        /** Any other that ends in a request about the path's last name, and starts again after {@code ESTALE}. */
        OTHER
    }

    /** The places of a call's arguments, or -1. A directory comes just before the path. */
    private record Call(Kind kind, int path, int flags) {}

    private static final Call STAT = new Call(Kind.STATUS, 0, -1);
    private static final Call STAT_AT = new Call(Kind.STATUS, 1, -1);
    private static final Call OPEN_AT = new Call(Kind.OPEN, 1, 2);
    private static final Call EXECUTE = new Call(Kind.OPEN, 0, -1);
    private static final Call PLAIN = new Call(Kind.OTHER, 0, -1);
    private static final Call AT = new Call(Kind.OTHER, 1, -1);
    private static final Map<String, Call> OF_X86_64 = table(Map.of(
            new Call(Kind.OPEN, 0, 1),
            "2",
            OPEN_AT,
            "257",
            EXECUTE,
            "59",
            STAT,
            "4 6",
            STAT_AT,
            "262 332",
            // access, chdir, rename, rmdir, unlink, readlink and chmod; and those that take a directory.
            // Not mkdir, which the kernel does not start again if the look-up of its last name gives ESTALE.
            PLAIN,
            "21 80 82 84 87 89 90",
            AT,
            "263 264 267 268 269 280 316 439"));
    private static final Map<String, Call> OF_ARM64 = table(
            Map.of(OPEN_AT, "56", EXECUTE, "221", STAT_AT, "79 291", PLAIN, "49", AT, "35 38 48 53 78 88 276 439"));
    private static final Map<String, Call> CALLS =
            Map.of("amd64", OF_X86_64, "aarch64", OF_ARM64).getOrDefault(System.getProperty("os.arch"), Map.of());

    private static final int AT_FDCWD = -100;
    private static final int STACK_POINTER = 7;
    private static final int MOST_TRIES = 4;
    private static final int PAGE_BYTES = 4096;

    private static Map<String, Call> table(Map<Call, String> numbers) {
        Map<String, Call> calls = new HashMap<>();
        numbers.forEach((call, some) -> List.of(some.split(" ")).forEach(number -> calls.put(number, call)));
        return calls;
    }

    /** Empty if it cannot be told. It may block while the thread's process waits for a mapped page. */
    static Optional<Intent> of(long thread) {
        if (thread == 0 || CALLS.isEmpty()) return Optional.empty();
        String process = "/proc/" + thread + "/";
        try {
            String[] words = registers(process);
            Call call = CALLS.get(words[0]);
            // A 32-bit program has other numbers.
            if (call == null || words.length <= STACK_POINTER || number(words[STACK_POINTER]) >>> 32 == 0)
                return Optional.empty();
            String path = textAt(process, number(words[1 + call.path()]));
            int directory = call.path() == 0 ? AT_FDCWD : (int) number(words[call.path()]);
            String start = path.startsWith("/")
                    ? ""
                    : RawPaths.text(Files.readSymbolicLink(
                            Path.of(process + (directory == AT_FDCWD ? "cwd" : "fd/" + directory))));
            int flags = call.flags() < 0 ? 0 : (int) number(words[1 + call.flags()]);
            return resolve(start, path).map(whole -> new Intent(call.kind(), flags, whole));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** The thread has woken this one, and may not have gone to sleep yet. */
    private static String[] registers(String process) throws IOException {
        byte[] line = new byte[256];
        for (int tries = 1; ; tries++) {
            try (FileInputStream in = new FileInputStream(process + "syscall")) {
                int length = in.read(line);
                if (line[0] != 'r' || tries == MOST_TRIES)
                    return new String(line, 0, Math.max(0, length), US_ASCII).split(" ", -1);
            }
            LockSupport.parkNanos(1000);
        }
    }

    private static long number(String hex) {
        return Long.parseUnsignedLong(hex, 2, hex.length(), 16);
    }

    /** The kernel has just read the path's own pages. The next may be one that this very agent would have to serve. */
    private static String textAt(String process, long address) throws IOException {
        byte[] bytes = new byte[FileCall.MAX_PATH_BYTES];
        try (RandomAccessFile memory = new RandomAccessFile(process + "mem", "r")) {
            memory.seek(address);
            for (int end = 0; end < bytes.length; ) {
                int length = Math.min(bytes.length - end, PAGE_BYTES - Math.floorMod(address + end, PAGE_BYTES));
                memory.readFully(bytes, end, length);
                for (int last = end + length; end < last; end++)
                    if (bytes[end] == 0) return RawText.decode(bytes, 0, end);
            }
        }
        throw new IOException("the path has no end");
    }

    /** Empty unless the kernel would walk just these names. After a link, ".." may lead anywhere. */
    static Optional<String> resolve(String start, String path) {
        if (path.isEmpty() || path.endsWith("/") || ("/" + path).endsWith("/.") || path.endsWith(".."))
            return Optional.empty();
        Deque<String> names = new ArrayDeque<>();
        for (String name : start.split("/", -1)) if (!name.isEmpty()) names.add(name);
        boolean hasBegun = false;
        for (String name : path.split("/", -1)) {
            if (name.isEmpty() || name.equals(".")) continue;
            if (name.equals("..") && hasBegun) return Optional.empty();
            hasBegun = !name.equals("..");
            if (hasBegun) names.add(name);
            else names.pollLast();
        }
        return Optional.of("/" + String.join("/", names));
    }
}
