package potluck.node.process;

import potluck.platform.host.SystemFiles;
import potluck.protocol.process.ProcessSpec;

/** What becomes of the memory of a rank that crashes on this machine. */
public final class CoreFiles {
    /** For another node's job. */
    public static final long MAX_BYTES = 512L << 20;

    private CoreFiles() {}

    /** Otherwise the kernel gives them to a program, or puts them in a directory of the system's. */
    public static boolean areWrittenInPlace() {
        return SystemFiles.read("/proc/sys/kernel/core_pattern").matches("[^|@/][^/]*");
    }

    /** A guest's memory must not pile up among the volunteer's crash reports. */
    public static ProcessSpec.Limit limitForGuests() {
        return new ProcessSpec.Limit(ProcessSpec.Resource.CORE_BYTES, areWrittenInPlace() ? MAX_BYTES : 0, true);
    }
}
