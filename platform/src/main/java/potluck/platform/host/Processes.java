package potluck.platform.host;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Facts about processes, from {@code /proc}. */
public final class Processes {
    /** How many files this process and those that it starts may have open. */
    public static final long OPEN_FILE_LIMIT =
            SystemFiles.numberField(SystemFiles.read("/proc/self/limits"), "Max open files");

    private Processes() {}

    /** The letter that {@code ps} shows, or 'X' if there is no such process. */
    public static char state(long pid) {
        return afterName(pid).charAt(0);
    }

    /** 0 if there is no such process. */
    public static long parent(long pid) {
        return parentIn(afterName(pid));
    }

    static long parentIn(String afterName) {
        return SystemFiles.numberField(afterName.substring(2), "");
    }

    /** The fields of its {@code stat} from the state on. The name before them may hold anything. */
    static String afterName(long pid) {
        String stat = SystemFiles.read("/proc/" + pid + "/stat");
        int end = stat.lastIndexOf(") ");
        return end < 0 ? "X 0" : stat.substring(end + 2);
    }

    /** False for a zombie, unless other threads of it still run. */
    public static boolean isAlive(long pid) {
        char state = state(pid);
        return state != 'X'
                && (state != 'Z'
                        || SystemFiles.list(Path.of("/proc/" + pid + "/task")).size() > 1);
    }

    public static List<Long> all() {
        List<Long> pids = new ArrayList<>();
        for (String name : Objects.requireNonNullElse(new File("/proc").list(), new String[0])) {
            if (Character.isDigit(name.charAt(0))) pids.add(Long.parseLong(name));
        }
        return pids;
    }
}
